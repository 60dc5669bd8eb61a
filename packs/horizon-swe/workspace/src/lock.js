import { linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LedgerError } from "./errors.js";

function liveHolder(file) {
  try {
    const pid = Number(readFileSync(file, "utf8"));
    if (!(pid > 0) || pid === process.pid) return undefined;
    process.kill(pid, 0);
    return pid;
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return undefined;
    throw error;
  }
}

/** Makes this process the folder's one writer, and returns the function that ends that. */
export function takeLock(folder) {
  const file = join(folder, "journal.lock");
  const claim = `${file}.${process.pid}`;
  // Linked into place, so that the lock is never seen without its process id.
  writeFileSync(claim, `${process.pid}\n`);
  try {
    for (;;) {
      try {
        linkSync(claim, file);
        return () => rmSync(file, { force: true });
      } catch (error) {
        if (error.code !== "EEXIST") throw error;
      }
      const holder = liveHolder(file);
      if (holder) throw new LedgerError("locked", `process ${holder} is writing to ${folder}`);
      rmSync(file, { force: true });
    }
  } finally {
    rmSync(claim, { force: true });
  }
}
