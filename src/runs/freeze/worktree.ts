import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { copyAll } from "../../base/folders.ts";
import { git, HOLDTO_AUTHOR } from "../../base/git.ts";
import { repoint } from "../../judge/repoint.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { writeTree } from "../../store/checkout.ts";
import { isCache } from "../../store/installed.ts";
import type { Snapshot } from "../../store/snapshot.ts";
import type { Trees } from "../../store/trees.ts";

/** What a copy has besides the judged files: the history as of `head`, or only `dependencies` for a clean room. */
export type Furnishing = { head: string | undefined } | { dependencies: string[] };

async function beginHistory(cwd: string): Promise<void> {
  const author = ["-c", `user.name=${HOLDTO_AUTHOR.name}`, "-c", `user.email=${HOLDTO_AUTHOR.email}`];
  const commit = [...author, "commit", "--quiet", "--allow-empty", "--message", "Start"];
  for (const args of [["init", "--quiet"], ["add", "--all", "--force"], commit]) await git(args, { cwd, own: true });
}

/** Where the sandbox cannot show the copy at the workspace's path, the agent's own test runs must still load its work. */
export function repointWorktree(workspace: string, copy: string, dependencies: string[], sandbox: Sandbox): void {
  if (!sandbox.keepsPaths) repoint({ from: [workspace], to: copy }, dependencies);
}

/** Makes `copy` a second workspace. */
export async function makeWorktree(
  workspace: string,
  copy: string,
  base: Snapshot,
  furnishing: Furnishing,
  trees: Trees,
): Promise<void> {
  const isClean = "dependencies" in furnishing;
  if (!isClean && furnishing.head) {
    await git(["clone", "--quiet", "--no-checkout", "--local", workspace, copy], { cwd: workspace });
    await git(["read-tree", furnishing.head], { cwd: copy, own: true });
  }
  await writeTree(copy, base.tree, trees);
  if (isClean) await beginHistory(copy);
  const ignored = isClean ? furnishing.dependencies : base.ignored.filter((path) => !isCache(basename(path)));
  for (const path of ignored.filter((path) => existsSync(join(workspace, path)))) {
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    await copyAll(join(workspace, path), join(copy, path));
  }
}
