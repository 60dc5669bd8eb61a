// Imported before the rest of holdto is loaded, so it imports next to nothing.
import { join } from "node:path";
import { sha256 } from "../base/hash.ts";
import { findUp, realPath, stateFolder } from "../base/paths.ts";
import { cacheIn } from "../store/layout.ts";
import { lookAhead } from "../trees/stat-looks.ts";

/** By workspace and not by run, so that it can be found before the store is open. */
export function statIndexPath(home: string, workspace: string): string {
  return join(cacheIn(home), `stat-${sha256(workspace)}`);
}

/** Begins looking for changed files, for a command that is about to read the workspace around `cwd`. */
export function headStart(cwd: string): void {
  const workspace = findUp(realPath(cwd), ".git");
  if (workspace) lookAhead(workspace, statIndexPath(stateFolder(), workspace));
}
