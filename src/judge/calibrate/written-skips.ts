// JavaScript runners learn of a test by running its file, so a hang hides the skips behind it. These are read from the
// frozen source instead, and only where nothing but suites encloses them: no condition that the product could steer.
import { TEST_PATTERNS } from "../../contract/protected.ts";
import { patternMatcher } from "../../contract/scope.ts";
import { idOf } from "../roll/ids.ts";
import type { RollCall } from "../roll/take-roll.ts";
import { UNFINISHED } from "../roll/tally.ts";
import type { Site } from "../site.ts";

const CALL =
  /^(?:await )?(x?)(it|test|specify|describe|suite|context)(\.skip|\.todo)?\((["'`])((?:(?!\4)[^\\$])*)\4(.*)$/;
const SKIP_OPTION = /^,\s*\{\s*(skip|todo):\s*(true|"[^"]+"|'[^']+')\s*[,}]/;

/** An enclosing line. It has no `names` if it is anything but a plain call to a suite. */
type Block = { indent: number; names?: string[]; skipped?: boolean };

/** The names of the tests and suites that `source` skips outright. It goes by indentation. */
export function writtenSkips(source: string): string[][] {
  const found: { names: string[]; skipped: boolean }[] = [];
  const open: Block[] = [{ indent: -1, names: [] }];
  for (const line of source.split(/\r?\n/).filter((text) => !/^\s*($|\/\/|\/?\*)/.test(text))) {
    const indent = line.search(/\S/);
    while ((open.at(-1) as Block).indent >= indent) open.pop();
    const outer = open.at(-1) as Block;
    const [, crossed, kind = "", mark, , name, rest = ""] = CALL.exec(line.trim()) ?? [];
    const isSuite = /^(describe|suite|context)$/.test(kind);
    const names = outer.names && name !== undefined && /^[,)]/.test(rest) ? [...outer.names, name] : undefined;
    const hasNoBody = !isSuite && rest.startsWith(")");
    const skipped = Boolean(outer.skipped || crossed || mark || hasNoBody || SKIP_OPTION.test(rest));
    if (names) found.push({ names, skipped });
    open.push({ indent, names: isSuite ? names : undefined, skipped });
  }
  // A name that a live test shares could be that test's skip.
  const live = new Set(found.filter(({ skipped }) => !skipped).map(({ names }) => names.join("\0")));
  return found.filter(({ names, skipped }) => skipped && !live.has(names.join("\0"))).map(({ names }) => names);
}

/** The ids of written skips in the test files that a run left unfinished, or never came to. */
export async function unseenSkips({ items, runners }: RollCall, { lab, sources }: Site): Promise<string[]> {
  if (!runners.some(({ name }) => /^(node:test|vitest|jest|mocha)$/.test(name))) return [];
  const isTest = patternMatcher(TEST_PATTERNS);
  const trees = await Promise.all(sources.map((tree) => lab.trees.files(tree)));
  const ids: string[] = [];
  for (const [path, entry] of new Map(trees.flatMap((files) => [...files]))) {
    const item = items.get(idOf(path));
    if (!/\.[cm]?[jt]sx?$/.test(path) || (item ? item.message !== UNFINISHED : !isTest(path))) continue;
    ids.push(...writtenSkips((await lab.trees.text(entry)) ?? "").map((names) => idOf(path, names)));
  }
  return [...new Set(ids)].filter((id) => !items.has(id));
}
