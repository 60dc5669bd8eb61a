import {
  CONTAINERS_FIRST,
  chooseSandbox,
  openSandbox,
  type SandboxChoice,
  type SandboxName,
  withLimits,
} from "../sandbox/choose.ts";
import { GAPS } from "../sandbox/sandbox.ts";
import { scratchIn } from "../store/layout.ts";
import type { Listener } from "./caller.ts";

export async function sandboxFor(
  { tell }: Pick<Listener, "tell">,
  name: SandboxName | undefined,
  home: string,
  wantsImage = false,
  limits?: SandboxChoice["limits"],
): Promise<SandboxChoice> {
  const choice = await chooseSandbox(name, scratchIn(home), wantsImage ? CONTAINERS_FIRST : undefined);
  if (choice.name === "none") {
    tell({
      type: "note",
      text: "Not sandboxed: you chose --sandbox none. The checks and the agent run with all your rights, and could read or alter the store and the hidden files.",
    });
  }
  if (choice.name === "portable" && process.platform === "darwin") {
    const gaps = openSandbox(choice, scratchIn(home)).notIsolated ?? [];
    const list = gaps.map((gap) => GAPS[gap]).join("; ");
    tell({ type: "note", text: `The sandbox is untested on macOS, and has gaps there: ${list}.` });
  }
  return withLimits(choice, limits);
}
