// The host's files that an agent can read, besides the system's folders and its workspace.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { homedir } from "../../base/context.ts";
import { inRealFolder, targetAt } from "../../base/disk.ts";
import { isFolder, isWithin, outermostOf, realPath } from "../../base/paths.ts";
import { installationsOf, isSystemPath, modulesHolding } from "../../sandbox/installations.ts";
import type { Mount } from "../../sandbox/sandbox.ts";
import { throwAwayView } from "../../sandbox/throw-away.ts";
import type { Needs, SandboxSetup } from "../agent.ts";

const KERNEL = /^\/(dev|proc|sys)(\/|$)/;

const readable = (path: string): Mount => ({ mode: "read", source: realPath(path), target: path });

/** A file alone, and never the folder around it. A program brings the installation that it is part of. */
function neededFor(file: string, workspace: string): string[] {
  if (KERNEL.test(file) || !targetAt(file)?.isFile()) return [];
  return [...new Set([file, inRealFolder(file), realPath(file)])].flatMap((path) => {
    const modules = modulesHolding(path);
    if (modules) return [modules];
    return [
      path,
      ...(basename(dirname(path)) === "bin" && !isSystemPath(path) ? installationsOf([dirname(path)], workspace) : []),
    ];
  });
}

/** Instruction files in the folders above a project, which the clients read too. */
function instructionsAbove(folder: string, names: string[]): string[] {
  const above = dirname(folder);
  return above === folder ? [] : [...names.map((name) => join(above, name)), ...instructionsAbove(above, names)];
}

/** `uses` are the files that its command line or its settings name, and `scripts` those of them that it runs. */
export function visibleFiles(setup: SandboxSetup, { uses, scripts = [], clients = [] }: Needs): Mount[] {
  const { workspace, shownAt = workspace, toolchains, secrets, read = [], ignored = [], sandbox } = setup;
  const isOutside = (path: string): boolean =>
    !isSystemPath(path) && ![workspace, shownAt].some((folder) => isWithin(folder, path));
  const files = [
    process.execPath,
    ...uses,
    ...instructionsAbove(
      shownAt,
      clients.flatMap(({ instructionFiles }) => instructionFiles),
    ),
  ];
  const found = [...(toolchains?.folders ?? []), ...files.flatMap((file) => neededFor(file, shownAt))].filter(
    isOutside,
  );
  // The workspace has its own version of all else in the checkout.
  const isIgnored = (path: string): boolean => ignored.some((outer) => isWithin(outer, path));
  const asked = [...read.flatMap((path) => [path, realPath(path)]), ...scripts.filter(isIgnored)].filter(
    (path) => isOutside(path) || isIgnored(path),
  );
  const isShowable = (path: string): boolean =>
    existsSync(path) && !secrets.some((secret) => isWithin(secret, realPath(path)));
  // A folder that holds the home folder or the workspace must not stand in for what is asked for inside those.
  const mounts = [found, asked].flatMap((paths) => outermostOf(paths.filter(isShowable))).map(readable);
  const packages = (toolchains?.packages ?? [])
    .filter(isFolder)
    .map((path): Mount => (sandbox.keepsPaths ? throwAwayView(path, sandbox) : readable(path)));
  return [...mounts, ...packages].map(
    (mount): Mount =>
      mount.target === realPath(homedir())
        ? { mode: "private", layers: [mount.target], target: mount.target, large: true }
        : mount,
  );
}
