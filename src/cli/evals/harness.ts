import { loginSecrets } from "../../agents/user-state.ts";
import { stateFolder } from "../../base/paths.ts";
import { secretsIn } from "../../base/secrets.ts";
import { expandPacks, pathsToHide } from "../../packs/find.ts";
import { type LoadedPack, loadPack } from "../../packs/load.ts";
import type { SandboxName } from "../../sandbox/choose.ts";
import type { Home } from "../../store/home.ts";
import type { Trees } from "../../store/trees.ts";
import type { Harness } from "../../trials/bench.ts";
import { sandboxFor } from "../sandbox.ts";
import type { Session } from "../session.ts";

/** Only these cross from the command line's own bundle. */
export type Terminal = Pick<Session, "display" | "signal">;

/** `folders` are those of the packs in use. */
export async function harnessIn(
  terminal: Terminal,
  home: Home,
  sandbox: string | undefined,
  folders: string[],
): Promise<Harness> {
  return {
    ...home,
    signal: terminal.signal,
    sandbox: await sandboxFor(terminal, sandbox as SandboxName | undefined, home.home),
    hidden: [home.home, stateFolder(), ...(await pathsToHide(folders))],
    secrets: { ...loginSecrets(), ...secretsIn(Object.entries(process.env)) },
  };
}

/** Each version once. */
export async function loadPacks(references: string[], trees: Trees): Promise<LoadedPack[]> {
  const all = new Map<string, LoadedPack>();
  for (const reference of expandPacks(references)) {
    const loaded = await loadPack(reference, trees);
    all.set(loaded.pack.version, loaded);
  }
  return [...all.values()];
}
