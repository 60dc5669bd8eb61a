import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { removeAll } from "../base/folders.ts";
import type { Digest } from "../base/hash.ts";
import { isRealFolder, parentsOf } from "../base/paths.ts";
import { type Change, EMPTY_TREE, type FileEntry, type Trees } from "./trees.ts";

/** At the largest size of an object, this many still fit in memory. */
const FILES_PER_READ = 32;

function removeFile(root: string, path: string): void {
  const parents = parentsOf(path).map((parent) => join(root, parent));
  if (!parents.every(isRealFolder) || isRealFolder(join(root, path))) return;
  rmSync(join(root, path), { force: true });
  for (const parent of parents.reverse()) {
    if (readdirSync(parent).length > 0) return;
    rmdirSync(parent);
  }
}

/** Makes the changes in `root`. Whatever is in a new file's way is replaced, and no link is followed. */
export async function writeChanges(root: string, changes: readonly Change[], trees: Trees): Promise<void> {
  mkdirSync(root, { recursive: true });
  for (const { path, after } of changes) if (!after) removeFile(root, path);
  const files = changes.filter((change): change is Change & { after: FileEntry } => change.after !== undefined);
  const ready = new Set<string>();
  for (let at = 0; at < files.length; at += FILES_PER_READ) {
    const batch = files.slice(at, at + FILES_PER_READ);
    const contents = await trees.objects.get(batch.map(({ after }) => after.digest));
    for (const { path, after } of batch) {
      for (const parent of parentsOf(path)) {
        if (!ready.has(parent) && !isRealFolder(join(root, parent))) {
          rmSync(join(root, parent), { force: true });
          mkdirSync(join(root, parent));
        }
        ready.add(parent);
      }
      const file = join(root, path);
      const content = contents.get(after.digest) as Buffer;
      const old = lstatSync(file, { throwIfNoEntry: false });
      if (old) removeAll(file);
      // A file that others could not read stays so.
      const barred = old?.isFile() ? [0o070, 0o007].reduce((all, bits) => (old.mode & bits ? all : all | bits), 0) : 0;
      if (after.kind === "link") symlinkSync(content, file);
      else {
        writeFileSync(file, after.chunked ? "" : content, {
          mode: (after.kind === "executable" ? 0o777 : 0o666) & ~barred,
          flag: "wx",
        });
        if (after.chunked) for await (const chunk of trees.chunks(after)) appendFileSync(file, chunk);
      }
    }
  }
}

export async function writeTree(root: string, tree: Digest, trees: Trees): Promise<void> {
  await writeChanges(root, await trees.diff(EMPTY_TREE, tree), trees);
}
