import { posix } from "node:path";
import type { Digest } from "../base/hash.ts";
import { parentsOf } from "../base/paths.ts";
import { IgnoreRules } from "../store/ignore-rules.ts";
import type { Trees } from "../store/trees.ts";

/** Whether the .gitignore files of `base` ignore a path, whatever the agent has made of them since. */
export async function wasIgnored(path: string, base: Digest, trees: Trees): Promise<boolean> {
  let rules: IgnoreRules | undefined;
  for (const folder of ["", ...parentsOf(path)]) {
    const text = await trees.textAt(base, posix.join(folder, ".gitignore"));
    if (text !== undefined) rules = new IgnoreRules(rules, folder && `${folder}/`, () => text);
  }
  return rules?.ignores(path, false) ?? false;
}
