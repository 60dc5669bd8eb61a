// What `gc` does to the sessions on this machine.

import { join } from "node:path";
import { entriesIn, entryAt } from "../base/disk.ts";
import { removeAll } from "../base/folders.ts";
import { sessionsFolder } from "./folder.ts";
import { changeData, readData } from "./session-file.ts";
import { sweepSession } from "./sweep.ts";

const LOCK_WAIT_MS = 10_000;

/** Frees the sessions that were held to `removedRuns`. Removes those that are free, and were last changed `before`. */
export async function forgetSessions(removedRuns: string[], before?: Date): Promise<void> {
  for (const { name } of entriesIn(sessionsFolder()).filter((entry) => entry.isDirectory())) {
    const folder = join(sessionsFolder(), name);
    const data = readData(folder);
    const isHeld = typeof data === "object" && data.hold !== undefined;
    if (isHeld && !removedRuns.includes(data.hold?.run ?? "")) continue;
    const paths = [folder, ...entriesIn(folder).map((entry) => join(folder, entry.name))];
    if (before && paths.every((path) => (entryAt(path)?.mtime ?? 0) < before)) removeAll(folder);
    else if (isHeld) await changeData(folder, data, Date.now() + LOCK_WAIT_MS, (latest) => delete latest.hold);
    sweepSession(folder);
  }
}
