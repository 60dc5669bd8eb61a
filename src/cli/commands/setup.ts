import { type Command, InvalidArgumentError } from "commander";
import { CLIENT_NAMES, type ClientName } from "../../clients/hooks/dialects.ts";
import type { SandboxName } from "../../sandbox/choose.ts";
import { sandboxOption } from "../options.ts";
import { example, type Session } from "../session.ts";

function clientNames(given: string, earlier: ClientName[] = []): ClientName[] {
  const named = given.split(",").map((word) => CLIENT_NAMES.find((name) => name === word.trim()));
  if (named.includes(undefined)) throw new InvalidArgumentError(`Use ${CLIENT_NAMES.join(", ")}.`);
  return [...new Set([...earlier, ...(named as ClientName[])])];
}

export function addSetupCommands(program: Command, session: Session): void {
  program.commandsGroup("Set-up:");
  session
    .ownerCommand(program, "init")
    .description("install holdto's hooks and MCP server in this project, for your own agent sessions")
    .option("--client <names...>", `${CLIENT_NAMES.join(", ")}; all by default`, clientNames)
    .option("--remove", "take them out again")
    .addHelpText(...example("holdto init --client claude"))
    .action(
      session.action(async ({ client = CLIENT_NAMES, remove = false }: { client?: ClientName[]; remove?: boolean }) =>
        (await import("../init.ts")).init(client, remove),
      ),
    );
  // For the help only: holdto.ts hands these commands to programs of their own.
  program.command("hook <client>").description("answer one hook call from a client; `init` installs it");
  program.command("mcp").description("serve the agent's verbs over MCP; `init` registers it");
  program.command("view").description("serve the dashboard and its HTTP API, and print its URL");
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
