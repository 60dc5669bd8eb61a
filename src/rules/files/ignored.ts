import { dirname, join } from "node:path";
import { bytesAt } from "../../base/disk.ts";
import { IgnoreRules } from "../../trees/ignore-rules.ts";

/** Tells whether the workspace's .gitignore files ignore a path in it, without git. Each is read once. */
export function ignoredIn(workspace: string): (path: string, isFolder: boolean) => boolean {
  const known = new Map<string, IgnoreRules | undefined>();
  function rulesIn(folder: string): IgnoreRules | undefined {
    if (known.has(folder)) return known.get(folder);
    const outer = folder === "." ? undefined : rulesIn(dirname(folder));
    const own = bytesAt(join(workspace, folder, ".gitignore"), 2 ** 20);
    const rules = own ? new IgnoreRules(outer, folder === "." ? "" : `${folder}/`, () => own.toString()) : outer;
    known.set(folder, rules);
    return rules;
  }
  return (path, isFolder) => rulesIn(dirname(path))?.ignores(path, isFolder) ?? false;
}
