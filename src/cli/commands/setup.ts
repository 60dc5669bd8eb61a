import type { Command } from "commander";
import type { SandboxName } from "../../sandbox/choose.ts";
import { sandboxOption } from "../options.ts";
import { example, type Session } from "../session.ts";

export function addSetupCommands(program: Command, session: Session): void {
  program.commandsGroup("Set-up:");
  session
    .ownerCommand(program, "doctor")
    .description("try what holdto needs on this machine, and say how to mend what is missing")
    .addHelpText(...example("holdto doctor"))
    .action(session.action(async () => (await import("../doctor.ts")).doctor()));
  session
    .ownerCommand(program, "demo")
    .description("watch a scripted agent be refused three times and then verified; needs no API key")
    .addOption(sandboxOption())
    .addHelpText(...example("holdto demo"))
    .action(
      session.action(async (options: { sandbox?: SandboxName }) => (await import("../demo.ts")).demo(session, options)),
    );
}
