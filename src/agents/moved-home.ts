// In a sandbox that keeps no paths, the agent's copies of its folders lie elsewhere, and variables must say where.
import { homedir } from "node:os";
import { join } from "node:path";
import { isFolder, realPath } from "../base/paths.ts";
import { clients } from "../clients/index.ts";
import type { Instance, Mount } from "../sandbox/sandbox.ts";

const TEMPORARY = "/run/holdto-tmp";
/** The usual ones are deep in the home folder, where nothing can be written. */
const CACHES = ["npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE"];

/** The variables with which the user has moved the clients' folders. */
function movedByUser(): { variable: string; folder: string; isAbove: boolean }[] {
  return clients.flatMap((client) => {
    const { folder } = client.userState(homedir(), process.env);
    return Object.entries(client.stateIn(folder))
      .filter(([variable]) => process.env[variable])
      .map(([variable, value]) => ({ variable, folder: realPath(value), isAbove: value !== folder }));
  });
}

export function movedMounts(): Mount[] {
  const above = movedByUser().filter(({ folder, isAbove }) => isAbove && isFolder(folder));
  return [
    { mode: "private", layers: [], target: TEMPORARY },
    ...above.map(({ folder }): Mount => ({ mode: "private", layers: [folder], target: folder, large: true })),
  ];
}

export function movedVariables({ path }: Instance, home: string): Record<string, string> {
  return Object.fromEntries([
    ["HOME", path(realPath(home))],
    ["TMPDIR", path(TEMPORARY)],
    // Claude Code goes by this one, and not by TMPDIR.
    ["CLAUDE_CODE_TMPDIR", path(TEMPORARY)],
    ...CACHES.map((name) => [name, join(path(TEMPORARY), name.toLowerCase())]),
    ...movedByUser().map(({ variable, folder }) => [variable, path(folder)]),
  ]);
}
