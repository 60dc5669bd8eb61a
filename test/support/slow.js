import { describe } from "vitest";

/** Options for a test or a suite that `npm run test:slow` runs, and `npm test` leaves out. */
export const SLOW = { tags: ["slow"] };

/** The same suite for each of `variants`, by name. All but the first repeat it, and are slow. */
export function describeEach(variants, suite) {
  for (const [index, name] of variants.entries()) describe(name, index === 0 ? {} : SLOW, () => suite(name));
}
