import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bytesAt, entryAt, linkAt } from "../../base/disk.ts";
import { sha256 } from "../../base/hash.ts";
import { MAX_NEW_BYTES, MAX_OLD_BYTES } from "../events.ts";

/** A link's bytes are its target, as in git. `bytes` is missing for what is too large or is not a file. */
export type Content = { digest: string; bytes?: Buffer; isLink: boolean };

const MAX_KEPT_BYTES = 128 * 2 ** 20;

/** Undefined where there is nothing, or a folder. */
export function contentAt(path: string): Content | undefined {
  const stats = entryAt(path);
  if (!stats || stats.isDirectory()) return undefined;
  const isLink = stats.isSymbolicLink();
  const bytes = isLink ? Buffer.from(linkAt(path) ?? "") : bytesAt(path, MAX_NEW_BYTES);
  return { digest: sha256(bytes ?? `${stats.size} ${stats.mtimeMs} ${stats.ino}`), bytes, isLink };
}

export const keptFile = (sessionFolder: string, digest: string): string => join(sessionFolder, "contents", digest);

/** Keeps copies in the session's folder, by digest, until they take too much space. */
export function keeper(sessionFolder: string): (content: Content) => void {
  let bytesLeft = MAX_KEPT_BYTES;
  mkdirSync(keptFile(sessionFolder, ""), { recursive: true, mode: 0o700 });
  return ({ digest, bytes }) => {
    if (!bytes || bytes.length > Math.min(bytesLeft, MAX_OLD_BYTES) || entryAt(keptFile(sessionFolder, digest))) return;
    bytesLeft -= bytes.length;
    writeFileSync(keptFile(sessionFolder, digest), bytes, { mode: 0o600 });
  };
}
