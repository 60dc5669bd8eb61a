// Nearly all of a snapshot's time goes on `lstat`. For a large tree `find` does that, in half the time and alongside us.
import { execFile } from "node:child_process";
import { posix } from "node:path";
import { type FolderStats, type IndexFile, looksTheSame, readStatIndex, type StoredIndex } from "./stat-index.ts";

export interface Looks {
  known(prefix: string): FolderStats | undefined;
  /** Whether a known folder looks as it did. */
  same(prefix: string): boolean;
}

/** `touched` is undefined when `find` was not asked, or failed. */
type Looking = { stored: StoredIndex | undefined; touched: Promise<Set<string> | undefined> };

/** Below this, a process takes longer to start than it saves. */
const MANY_FILES = 2000;
const MAX_PRUNED = 100;

const ahead = new Map<string, Looking>();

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

function beginLooking(root: string, indexPath: string | undefined): Looking {
  const stored = indexPath === undefined ? undefined : readStatIndex(indexPath);
  const isLarge = indexPath !== undefined && stored !== undefined && stored.files >= MANY_FILES;
  return { stored, touched: isLarge ? findTouched(root, indexPath, stored) : Promise.resolve(undefined) };
}

/** Gives the next snapshot of `root` a head start. That snapshot may then show files as they are now. */
export function lookAhead(root: string, indexPath: string): void {
  ahead.set(root, beginLooking(root, indexPath));
}

export async function looksAt(root: string, file: IndexFile | undefined): Promise<Looks> {
  const looking = ahead.get(root) ?? beginLooking(root, file?.path);
  ahead.delete(root);
  const index = looking.stored?.owner === file?.owner ? looking.stored?.index : undefined;
  const touched = await looking.touched;
  return {
    known: (prefix) => index?.get(prefix),
    same(prefix) {
      const known = index?.get(prefix);
      return known !== undefined && looksTheSame(`${root}/${prefix}`, known, touched?.has(prefix) === false);
    },
  };
}
