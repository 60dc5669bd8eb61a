import type { Harness } from "../../evals/tasks/harness.ts";
import { harnessOf } from "../../evals/tasks/harness.ts";
import type { SandboxChoice, SandboxName } from "../../sandbox/choose.ts";
import type { Home } from "../../store/home.ts";
import type { Cli } from "../cli.ts";
import { sandboxFor } from "../sandbox.ts";

/** Only these cross from the command line's own bundle. */
export type Terminal = Pick<Cli, "display" | "signal">;

/** `folders` are those of the packs in use, and `wantsImage` says that a Harbor task is among them. */
export async function harnessIn(
  terminal: Terminal,
  home: Home,
  sandbox: string | undefined,
  folders: string[],
  wantsImage = false,
  limits?: SandboxChoice["limits"],
): Promise<Harness> {
  return harnessOf(
    home,
    terminal.signal,
    await sandboxFor(terminal, sandbox as SandboxName | undefined, home.home, wantsImage, limits),
    folders,
  );
}
