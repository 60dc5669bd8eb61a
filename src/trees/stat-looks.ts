// Nearly all of a snapshot's time goes on `lstat`. For a large tree `find` does that in half the time.
import { execFile } from "node:child_process";
import { posix } from "node:path";
import { type FolderStats, type IndexFile, looksTheSame, readStatIndex, type StoredIndex } from "./stat-index.ts";

export interface Looks {
  known(prefix: string): FolderStats | undefined;
  /** Whether a known folder looks as it did. */
  same(prefix: string): boolean;
}

/** Below this, a process takes longer to start than it saves. */
const MANY_FILES = 2000;
const MAX_PRUNED = 100;

/** The folders that hold something with a later ctime than any that the index has a stamp for. */
function findTouched(root: string, indexPath: string, { passedOver }: StoredIndex): Promise<Set<string> | undefined> {
  const pruned = passedOver
    .slice(0, MAX_PRUNED)
    .flatMap((path) => ["-o", "-path", `./${path.replace(/[\\*?[]/g, "\\$&")}`]);
  const args = [
    ".",
    "-type",
    "d",
    "(",
    "-name",
    ".git",
    ...pruned,
    ")",
    "-prune",
    "-o",
    "-cnewer",
    indexPath,
    "-print0",
  ];
  return new Promise((resolve) => {
    execFile("/usr/bin/find", args, { cwd: root, env: {}, maxBuffer: 2 ** 24 }, (error, found) => {
      resolve(
        error ? undefined : new Set(found.split("\0").map((path) => `${posix.dirname(path)}/`.slice("./".length))),
      );
    });
  });
}

export async function looksAt(root: string, file: IndexFile | undefined): Promise<Looks> {
  const stored = file && readStatIndex(file.path);
  const index = stored?.owner === file?.owner ? stored?.index : undefined;
  const touched = file && stored && stored.files >= MANY_FILES ? await findTouched(root, file.path, stored) : undefined;
  return {
    known: (prefix) => index?.get(prefix),
    same(prefix) {
      const known = index?.get(prefix);
      return known !== undefined && looksTheSame(`${root}/${prefix}`, known, touched?.has(prefix) === false);
    },
  };
}
