import { standingIn } from "../../contract/scope.ts";
import type { Trees } from "../../trees/trees.ts";
import type { Terms } from "../resources.ts";
import type { LeftOut } from "./rebuild.ts";

/** Of what was left out, the changes to protected files. A new test or note is not one, nor is what an install writes. */
export async function protectedAmong(leftOut: LeftOut[], { base, scope }: Terms, trees: Trees): Promise<string[]> {
  const standingOf = standingIn(scope);
  const paths: string[] = [];
  for (const { path } of leftOut) {
    const standing = standingOf(path);
    if (standing === "protected" || (standing !== "dependency" && (await trees.find(base, path)))) paths.push(path);
  }
  return paths;
}
