import type { Digest } from "../base/hash.ts";
import { distrustProgramsIn, findUp, realPath } from "../base/paths.ts";
import { isCache, isInstalled } from "../trees/installed.ts";
import { type Snapshot, snapshot } from "../trees/snapshot.ts";
import type { IndexFile } from "../trees/stat-index.ts";
import type { Trees } from "../trees/trees.ts";

/** The repository that holds `cwd`, or else `cwd` itself. */
export function findWorkspace(cwd: string): string {
  const folder = realPath(cwd);
  const repository = findUp(folder, ".git");
  if (repository) distrustProgramsIn(repository);
  return repository ?? folder;
}

/** What a freeze fixed about how the workspace is read. */
export type Reading = {
  workspace: string;
  /** Git's ignore rules from outside the tree. */
  excludes: string;
  /** These stay out of the tree even if the agent edits .gitignore. */
  ignored: string[];
};

export function passOverIn({
  workspace,
  ignored,
}: Omit<Reading, "excludes">): (path: string, name: string, isFolder: boolean) => boolean {
  const fixed = new Set(ignored);
  return (path, name, isFolder) => fixed.has(path) || isCache(name) || isInstalled(workspace, path, name, isFolder);
}

/** The workspace now. What the `tracked` trees hold is taken even where it is ignored. */
export function readWorkspace(
  reading: Reading,
  trees: Trees,
  tracked: Digest[],
  indexFile?: IndexFile,
): Promise<Snapshot> {
  return snapshot(reading.workspace, trees, {
    excludes: reading.excludes,
    passOver: passOverIn(reading),
    isTracked: async (path) => (await Promise.all(tracked.map((tree) => trees.find(tree, path)))).some(Boolean),
    indexFile,
  });
}
