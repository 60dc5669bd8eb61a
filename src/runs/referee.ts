import { tmpdir } from "node:os";
import { join } from "node:path";
import { sweepTempFolders } from "../base/folders.ts";
import { stateFolder } from "../base/paths.ts";
import { openSqliteStore } from "../store/sqlite.ts";
import type { Store } from "../store/store.ts";
import { Trees } from "../store/trees.ts";
import type { Progress } from "./progress.ts";

/** What every operation on runs is given. */
export interface Referee extends AsyncDisposable {
  home: string;
  scratch: string;
  store: Store;
  trees: Trees;
  signal: AbortSignal;
  tell(progress: Progress): void;
}

export type RefereeOptions = { home?: string; signal?: AbortSignal; tell?: Referee["tell"] };

export const STORE_FILE = "store.sqlite";

export function scratchIn(home: string): string {
  return join(home, "tmp");
}

/** Holds what only this machine's judge needs for one run: the frozen dependencies, and any copy of the workspace. */
export function runFolder({ home }: Referee, id: string): string {
  return join(home, "runs", id);
}

export async function openReferee({ home = stateFolder(), signal, tell }: RefereeOptions = {}): Promise<Referee> {
  const store = await openSqliteStore(join(home, STORE_FILE));
  const scratch = scratchIn(home);
  return {
    home,
    scratch,
    store,
    trees: new Trees(store.objects),
    signal: signal ?? new AbortController().signal,
    tell: tell ?? (() => {}),
    [Symbol.asyncDispose]: () => store[Symbol.asyncDispose](),
  };
}

/** Clears up after holdto processes that were killed. */
export function sweep({ scratch }: Referee): void {
  for (const root of [scratch, tmpdir()]) sweepTempFolders(root);
}
