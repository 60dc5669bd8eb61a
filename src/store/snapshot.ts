// Reads a folder into a tree. Git is never run on it, because an agent that can write the folder can make git run code.
import { lstatSync, readdirSync, type Stats } from "node:fs";
import { Fault, ifPresent } from "../base/errors.ts";
import type { Digest } from "../base/hash.ts";
import { isFolder, realPath } from "../base/paths.ts";
import { IgnoreRules } from "./ignore-rules.ts";
import { ObjectWriter } from "./objects.ts";
import { readPlainFile, storeFile } from "./read-file.ts";
import { EMPTY_TREE, type Entry, encodeFolder, type Folder, type Trees } from "./trees.ts";

/**
 * What each folder's files looked like to `lstat` when it was read, so that those which look the same need not be
 * read again. It rests on ctime and inode, which no program can set.
 */
export type StatIndex = Map<string, FolderStats>;
type FolderStats = { tree: Digest; names: string; stamps: Float64Array };

export type SnapshotOptions = {
  /** Honour .gitignore files, and these further patterns. Without it, nothing is ignored. */
  excludes?: string;
  /** Whether a path is, or holds, something that is taken even when it is ignored. */
  isTracked?: (path: string) => boolean | Promise<boolean>;
  /** Whether to pass over an untracked entry as if it were ignored. */
  passOver?: (path: string, name: string, isFolder: boolean) => boolean;
  index?: StatIndex;
};

export type Snapshot = {
  tree: Digest;
  index: StatIndex;
  /** The outermost ignored paths. */
  ignored: string[];
  /** What no tree can hold. */
  skipped: { path: string; why: string }[];
  /** Git's own folders and files, which are never read. */
  repositories: string[];
};

/** Added to the name of a repository or of settings that an agent planted, so that nothing loads them. */
export const DISABLED_SUFFIX = "-disabled-by-holdto";

const MAX_FILE_BYTES = 2 * 2 ** 30;
const MAX_DEPTH = 100;
const STAMP = 3;

/** A file written within the clock's resolution of being read could change again and keep its ctime. */
function isSettled({ ctimeMs }: Stats, startedMs: number): boolean {
  return ctimeMs < startedMs - (ctimeMs % 1000 === 0 ? 2000 : 20);
}

function whyNotStorable(stats: Stats | undefined, depth: number): string | undefined {
  if (!stats) return "it cannot be read, or its name is not UTF-8";
  if (stats.isDirectory()) return depth >= MAX_DEPTH ? `it is more than ${MAX_DEPTH} folders deep` : undefined;
  if (stats.isFile()) return stats.size > MAX_FILE_BYTES ? "it is larger than 2 GB" : undefined;
  if (stats.isSymbolicLink()) return undefined;
  return `it is ${stats.isFIFO() ? "a named pipe" : stats.isSocket() ? "a socket" : "a device"}, not a file`;
}

export function assertPresent(folder: string): void {
  if (!isFolder(folder))
    throw new Fault(
      `The workspace ${folder} has vanished. Put it back; \`holdto restore RUN\` can write the best attempt there again.`,
    );
}

export async function snapshot(folder: string, trees: Trees, options: SnapshotOptions = {}): Promise<Snapshot> {
  const root = realPath(folder);
  assertPresent(root);
  const startedMs = Date.now();
  const writer = new ObjectWriter(trees.objects);
  const result: Snapshot = { tree: EMPTY_TREE, index: new Map(), ignored: [], skipped: [], repositories: [] };

  async function read(prefix: string, outerRules: IgnoreRules | undefined, depth: number): Promise<Digest> {
    const at = `${root}/${prefix}`;
    const listed = ifPresent(() => readdirSync(at));
    if (!listed) result.skipped.push({ path: prefix.slice(0, -1), why: "it cannot be read" });
    const names = listed ?? [];
    const rules =
      outerRules && names.includes(".gitignore")
        ? new IgnoreRules(outerRules, prefix, () => readPlainFile(`${at}.gitignore`, 2 ** 20)?.toString() ?? "")
        : outerRules;
    const known = options.index?.get(prefix);
    const joined = names.join("/");
    const knownAt =
      known && known.names !== joined ? new Map(known.names.split("/").map((name, i) => [name, i])) : undefined;
    const stamps = new Float64Array(names.length * STAMP);
    // The entries that may differ from the known folder's. Undefined: not in the tree.
    const fresh = new Map<string, Entry | undefined>();

    for (let position = 0; position < names.length; position++) {
      const name = names[position] as string;
      const stats = lstat(at + name);
      if (stats && !stats.isDirectory()) {
        const [now, then] = [position * STAMP, (knownAt ? (knownAt.get(name) ?? -1) : position) * STAMP];
        if (isSettled(stats, startedMs)) stamps[now] = stats.ctimeMs;
        stamps[now + 1] = stats.ino;
        stamps[now + 2] = stats.mtimeMs + stats.size;
        const old = known?.stamps;
        if (old && old[then] === stats.ctimeMs && old[then + 1] === stats.ino && old[then + 2] === stamps[now + 2])
          continue;
      }
      const entry = await readEntry(prefix + name, name, stats, rules, depth);
      if (!entry) stamps[position * STAMP] = 0;
      fresh.set(name, entry);
    }

    let tree = known?.tree ?? EMPTY_TREE;
    if (!known || knownAt || fresh.size > 0) {
      const before = await trees.folder(tree);
      const entries: Folder = new Map();
      for (const name of names) {
        const entry = fresh.has(name) ? fresh.get(name) : before.get(name);
        if (entry) entries.set(name, entry);
      }
      const same =
        entries.size === before.size && [...fresh].every(([name, entry]) => sameEntry(entry, before.get(name)));
      if (!same) tree = await writer.add(encodeFolder(entries));
    }
    result.index.set(prefix, { tree, names: joined, stamps });
    return tree;
  }

  async function readEntry(
    path: string,
    name: string,
    stats: Stats | undefined,
    rules: IgnoreRules | undefined,
    depth: number,
  ): Promise<Entry | undefined> {
    if (name.toLowerCase() === ".git" || name.includes(DISABLED_SUFFIX)) {
      result.repositories.push(path);
      return undefined;
    }
    const isDirectory = stats?.isDirectory() ?? false;
    const wasRead = isDirectory && options.index?.has(`${path}/`) && options.index.get(`${path}/`)?.tree !== EMPTY_TREE;
    const unwanted = !wasRead && (options.passOver?.(path, name, isDirectory) || rules?.ignores(path, isDirectory));
    if (unwanted && !(await options.isTracked?.(path))) {
      result.ignored.push(path);
      return undefined;
    }
    const why = whyNotStorable(stats, depth);
    if (why || !stats) {
      result.skipped.push({ path, why: why as string });
      return undefined;
    }
    if (isDirectory) {
      const digest = await read(`${path}/`, rules, depth + 1);
      return digest === EMPTY_TREE ? undefined : { kind: "tree", digest };
    }
    const entry = await storeFile(`${root}/${path}`, stats.isSymbolicLink(), writer);
    if (!entry) result.skipped.push({ path, why: "it cannot be read" });
    return entry;
  }

  const { excludes } = options;
  result.tree = await read("", excludes === undefined ? undefined : new IgnoreRules(undefined, "", () => excludes), 0);
  await writer.flush();
  return result;
}

function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.digest === b?.digest && a?.kind === b?.kind && (!a || !b || "chunked" in a === "chunked" in b);
}

function lstat(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
