import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { copyAll } from "../../base/folders.ts";
import { git } from "../../base/git.ts";
import { writeTree } from "../../store/checkout.ts";
import { isCache } from "../../store/installed.ts";
import type { Snapshot } from "../../store/snapshot.ts";
import type { Trees } from "../../store/trees.ts";

/** Makes `copy` a second workspace: the same files, ignored ones too, and a clone of the history. */
export async function makeWorktree(
  workspace: string,
  copy: string,
  base: Snapshot,
  head: string | undefined,
  trees: Trees,
): Promise<void> {
  if (head) {
    await git(["clone", "--quiet", "--no-checkout", "--local", workspace, copy], { cwd: workspace });
    await git(["read-tree", head], { cwd: copy, own: true });
  }
  await writeTree(copy, base.tree, trees);
  for (const path of base.ignored.filter((path) => !isCache(basename(path)) && existsSync(join(workspace, path)))) {
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    await copyAll(join(workspace, path), join(copy, path));
  }
}
