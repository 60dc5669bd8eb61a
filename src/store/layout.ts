// The places in the state folder.

import { join } from "node:path";
import { sha256 } from "../base/hash.ts";

export const scratchIn = (home: string): string => join(home, "tmp");
export const cacheIn = (home: string): string => join(home, "cache");
export const runsIn = (home: string): string => join(home, "runs");
export const runFolderIn = (home: string, id: string): string => join(runsIn(home), id);
/** What a detached run prints. */
export const logIn = (home: string, id: string): string => join(home, "logs", `${id}.log`);

export function statIndexPath(home: string, workspace: string): string {
  return join(cacheIn(home), `stat-${sha256(workspace)}`);
}
