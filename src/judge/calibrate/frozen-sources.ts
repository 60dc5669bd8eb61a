import type { Digest } from "../../base/hash.ts";
import { TEST_PATTERNS } from "../../contract/protected.ts";
import { patternMatcher } from "../../contract/scope.ts";
import type { Trees } from "../../trees/trees.ts";
import type { TestInventory } from "../inventory/collect.ts";
import { fileOf, idOf } from "../inventory/ids.ts";
import { NO_REPORT } from "../inventory/tally.ts";

/** The tree that a command will run on. Its text is for reading: a BOM is dropped. */
export type Files = { paths: ReadonlySet<string>; text(path: string): Promise<string | undefined> };

export const isNamedAsTest = patternMatcher(TEST_PATTERNS);

/** The files of `layers`, lowest first, as one tree. */
export async function filesOf(layers: Digest[], trees: Trees): Promise<Files> {
  const all = await Promise.all(layers.map((tree) => trees.files(tree)));
  const entries = new Map(all.flatMap((files) => [...files]));
  return {
    paths: new Set(entries.keys()),
    text: async (path) => (await trees.text(entries.get(path)))?.replace(/^\ufeff/, ""),
  };
}

/** The files whose tests a run did not get to the end of: they did not load, hung, or were never come to. */
export function unreachedFiles({ items, runners, code }: TestInventory, { paths }: Files): string[] {
  const isCutShort = code === null || runners.length === 0 || runners.some(({ ended }) => !ended);
  const unanswered = new Set([...items].filter(([, { message }]) => message === NO_REPORT).map(([id]) => fileOf(id)));
  return [...paths].filter((path) => {
    const item = items.get(idOf(path));
    return item ? item.status === "fail" || unanswered.has(idOf(path)) : isCutShort && isNamedAsTest(path);
  });
}
