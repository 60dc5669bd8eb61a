// Lays out a filtered copy of the user's settings. Only files are copied: a folder is mounted, unless something in it must differ.

import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { homedir } from "../../base/context.ts";
import { entriesIn, targetAt } from "../../base/disk.ts";
import { ifPresent } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import type { Mount } from "../../sandbox/sandbox.ts";

/** As deep as skills/NAME/SKILL.md. Links below that are a plugin's and not the user's, and are not followed. */
const LINK_DEPTH = 3;
const MAX_COPIED_BYTES = 8 * 2 ** 20;

/** By real path: the text to show in place of a file, or undefined for nothing. */
export type Edits = ReadonlyMap<string, string | undefined>;

/** A host `path`, the `copy` that may be made of it, and where the agent sees it. */
export type Entry = { path: string; copy: string; target: string; depth: number };

export const entryIn = ({ path, copy, target, depth }: Entry, name: string): Entry => ({
  path: join(path, name),
  copy: join(copy, name),
  target: join(target, name),
  depth: depth + 1,
});

/** A link's target is missing from an empty home, so it has to be put in the link's place. */
const holdsLinks = (folder: string, depth: number): boolean =>
  depth < LINK_DEPTH &&
  entriesIn(folder).some(
    (entry) => entry.isSymbolicLink() || (entry.isDirectory() && holdsLinks(join(folder, entry.name), depth + 1)),
  );

/** Makes the entry's copy, or returns the mounts that stand for it or for its parts. */
export function layOut(entry: Entry, edits: Edits): Mount[] {
  const { copy, target, depth } = entry;
  const stats = targetAt(entry.path);
  const path = stats && realPath(entry.path);
  if (!path || isWithin(path, realPath(homedir()))) return [];
  if (edits.has(path)) {
    const text = edits.get(path);
    if (text !== undefined) writeFileSync(copy, text, { mode: 0o600 });
    return [];
  }
  if (stats.isFile() && stats.size > MAX_COPIED_BYTES) return [{ mode: "read", source: path, target }];
  if (stats.isFile()) ifPresent(() => copyFileSync(path, copy));
  if (!stats.isDirectory()) return [];
  if (!holdsLinks(path, depth) && ![...edits.keys()].some((edited) => isWithin(path, edited)))
    return [
      depth < LINK_DEPTH
        ? { mode: "private", layers: [path], target, large: true }
        : { mode: "read", source: path, target },
    ];
  mkdirSync(copy, { recursive: true });
  return entriesIn(path)
    .filter(
      (inner) => depth < LINK_DEPTH || !inner.isSymbolicLink() || isWithin(path, realPath(join(path, inner.name))),
    )
    .filter((inner) => inner.name !== ".git")
    .flatMap(({ name }) => layOut(entryIn({ ...entry, path }, name), edits));
}
