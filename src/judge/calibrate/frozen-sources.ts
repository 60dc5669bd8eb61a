import { TEST_PATTERNS } from "../../contract/protected.ts";
import { patternMatcher } from "../../contract/scope.ts";
import { fileOf, idOf } from "../roll/ids.ts";
import type { RollCall } from "../roll/take-roll.ts";
import { NO_REPORT } from "../roll/tally.ts";
import type { Site } from "../site.ts";
import type { Files } from "./own-scripts.ts";

export const isNamedAsTest = patternMatcher(TEST_PATTERNS);

/** The files that a check sees at freeze. */
export async function sourcesOf({ lab, sources }: Site): Promise<Files> {
  const trees = await Promise.all(sources.map((tree) => lab.trees.files(tree)));
  const entries = new Map(trees.flatMap((files) => [...files]));
  return { paths: new Set(entries.keys()), text: (path) => lab.trees.text(entries.get(path)) };
}

/** The files whose tests a run did not get to the end of: they did not load, hung, or were never come to. */
export function unreachedFiles({ items, runners, code }: RollCall, { paths }: Files): string[] {
  const isCutShort = code === null || runners.length === 0 || runners.some(({ ended }) => !ended);
  const unanswered = new Set([...items].filter(([, { message }]) => message === NO_REPORT).map(([id]) => fileOf(id)));
  return [...paths].filter((path) => {
    const item = items.get(idOf(path));
    return item ? item.status === "fail" || unanswered.has(idOf(path)) : isCutShort && isNamedAsTest(path);
  });
}
