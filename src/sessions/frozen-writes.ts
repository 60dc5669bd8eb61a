import { relative, resolve } from "node:path";
import { isWithin, stateFolder } from "../base/paths.ts";
import { standingIn, WHY_LEFT_OUT } from "../contract/scope.ts";
import type { Hold } from "./session-file.ts";

/** Installing and clearing caches is everyday work, and changes nothing that is judged. */
const NEVER_JUDGED = /(^|\/)(node_modules|site-packages|__pycache__|[^/]*\.egg-info)(\/|$)/;

/** Why a write to one of `paths`, which are relative to `from`, is denied. Tests may be written: they can be carried. */
export function frozenWrite(paths: string[], from: string, { run, workspace, scope }: Hold): string | undefined {
  const standingOf = standingIn(scope);
  const home = stateFolder();
  for (const absolute of paths.map((path) => resolve(from, path))) {
    if (isWithin(home, absolute)) return `${absolute} is holdto's own state, which only holdto may change.`;
    const path = relative(workspace, absolute);
    if (!isWithin(workspace, absolute) || NEVER_JUDGED.test(path)) continue;
    const standing = standingOf(path);
    if (standing === "free" || standing === "open" || standing === "outside" || standing === "test") continue;
    return `${path} may not change while you are held to ${run}: ${WHY_LEFT_OUT[standing]}. The judge would leave the change out. If the goal cannot be met without it, use \`holdto ask "QUESTION"\`.`;
  }
  return undefined;
}
