import { describe, test } from "vitest";
import { missing } from "../../scripts/lib/needs.js";

/** `describe` and `test` for what depends on something outside the main install. With CI=true a skip is a failure. */
export function needs(...names) {
  const absent = missing(names).join(", ");
  if (!absent) return { describe, test };
  const instead = (name) =>
    process.env.CI === "true"
      ? test(name, () => {
          throw new Error(`needs ${absent}`);
        })
      : test.skip(`${name} (needs ${absent})`, () => {});
  return { describe: instead, test: instead };
}
