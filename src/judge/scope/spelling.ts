// macOS takes names that differ only in case, or in how an accent is encoded, for one name. There a file that the scope
// allows by its spelling could stand in for one that it does not.
import { posix } from "node:path";
import { parentsOf } from "../../base/paths.ts";
import { MANIFEST_NAMES } from "../../contract/manifests.ts";
import { standingIn } from "../../contract/scope.ts";
import type { Terms } from "../resources.ts";

/** Upper-cases first, so that "ſ" becomes "s". */
const fold = (path: string): string => path.toUpperCase().toLowerCase().normalize("NFD");

/** Whether a new file is, to such a file system, one that may not be added. `stay` are the frozen files that the agent's tree lacks. */
export function misspeltIn({ scope, dependencies }: Terms, stay: string[]): (path: string) => boolean {
  const standingOf = standingIn({
    edit: [],
    protect: [...scope.protect, ...dependencies].map(fold),
    checkFiles: scope.checkFiles.map(fold),
    testFiles: [],
    // Runners find tests in listings, by their exact names.
    patterns: {
      tests: [],
      config: scope.patterns.config.map(fold),
      dependencies: scope.patterns.dependencies.map(fold),
    },
  });
  const frozen = new Set(stay.flatMap((path) => [...parentsOf(path), path]));
  const folded = new Set([...frozen].map(fold));
  return (path) => {
    const name = posix.basename(path);
    return (
      [...parentsOf(path), path].some((part) => !frozen.has(part) && folded.has(fold(part))) ||
      (!scope.edit.includes(path) && standingOf(fold(path)) !== "open") ||
      MANIFEST_NAMES.some((manifest) => manifest !== name && fold(manifest) === fold(name))
    );
  };
}
