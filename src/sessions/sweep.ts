import { join } from "node:path";
import { entriesIn } from "../base/disk.ts";
import { attempt } from "../base/errors.ts";
import { sweepTempFolders } from "../base/folders.ts";

/** Removes what hooks that were killed have left in a session's folder. */
export function sweepSession(folder: string): void {
  attempt(() => {
    sweepTempFolders(folder);
    for (const entry of entriesIn(folder)) if (entry.isDirectory()) sweepTempFolders(join(folder, entry.name));
  });
}
