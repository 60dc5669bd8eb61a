import {
  CONTAINERS_FIRST,
  chooseSandbox,
  openSandbox,
  type SandboxChoice,
  type SandboxName,
} from "../sandbox/choose.ts";
import { GAPS } from "../sandbox/sandbox.ts";
import { scratchIn } from "../store/layout.ts";
import type { Cli } from "./cli.ts";

export async function sandboxFor(
  cli: Pick<Cli, "display">,
  name: SandboxName | undefined,
  home: string,
  wantsImage = false,
): Promise<SandboxChoice> {
  const choice = await chooseSandbox(name, scratchIn(home), wantsImage ? CONTAINERS_FIRST : undefined);
  if (choice.name === "none") {
    cli.display.say(
      "Not sandboxed: you chose --sandbox none. The checks and the agent run with all your rights, and could read or alter the store and the hidden files.",
      "yellow",
    );
  }
  if (choice.name === "portable" && process.platform === "darwin") {
    const gaps = openSandbox(choice, scratchIn(home)).notIsolated ?? [];
    const list = gaps.map((gap) => GAPS[gap]).join("; ");
    cli.display.say(`The sandbox is untested on macOS, and has gaps there: ${list}.`, "yellow");
  }
  return choice;
}
