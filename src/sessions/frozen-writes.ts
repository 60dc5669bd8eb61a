import { relative, resolve } from "node:path";
import { isWithin, stateFolder } from "../base/paths.ts";
import { standingIn, WHY_LEFT_OUT } from "../contract/scope.ts";
import { narrowedTo } from "./cues.ts";
import type { Hold } from "./session-file.ts";

/** Installing and clearing caches is everyday work, and changes nothing that is judged. */
const NEVER_JUDGED = /(^|\/)(node_modules|site-packages|__pycache__|[^/]*\.egg-info)(\/|$)/;

/** Why a write to one of `paths`, which are relative to `from`, is denied. Tests may be written: they can be carried. */
export function frozenWrite(paths: string[], from: string, { run, workspace, scope, cues }: Hold): string | undefined {
  const absolute = paths.map((path) => resolve(from, path));
  const home = stateFolder();
  const isInCopy = (path: string): boolean => isWithin(home, workspace) && isWithin(workspace, path);
  const ours = absolute.find((path) => isWithin(home, path) && !isInCopy(path));
  if (ours) return `${ours} is holdto's own state, which only holdto may change.`;

  const inside = absolute.filter((path) => isWithin(workspace, path)).map((path) => relative(workspace, path));
  const standingOf = standingIn(narrowedTo(inside, scope, cues));
  for (const path of inside.filter((one) => !NEVER_JUDGED.test(one))) {
    const standing = standingOf(path);
    if (standing === "free" || standing === "open" || standing === "outside" || standing === "test") continue;
    return `${path} may not change while you are held to ${run}: ${WHY_LEFT_OUT[standing]}. The judge would leave the change out. If the goal cannot be met without it, use \`holdto ask "QUESTION"\`.`;
  }
  return undefined;
}
