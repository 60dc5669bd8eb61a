// The state folder, opened.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { socketsRoot, sweepTempFolders } from "../base/folders.ts";
import { stateFolder } from "../base/paths.ts";
import { openSqliteStore } from "./sqlite.ts";
import type { Store } from "./store.ts";
import { Trees } from "./trees.ts";

export interface Home extends AsyncDisposable {
  home: string;
  scratch: string;
  store: Store;
  trees: Trees;
}

export const STORE_FILE = "store.sqlite";

export function scratchIn(home: string): string {
  return join(home, "tmp");
}

export async function openHome(home = stateFolder()): Promise<Home> {
  const store = await openSqliteStore(join(home, STORE_FILE));
  const trees = new Trees(store.objects);
  return { home, scratch: scratchIn(home), store, trees, [Symbol.asyncDispose]: () => store[Symbol.asyncDispose]() };
}

/** Clears up after holdto processes that were killed. */
export function sweep({ scratch }: Home): void {
  for (const root of new Set([scratch, tmpdir(), socketsRoot()])) sweepTempFolders(root);
}
