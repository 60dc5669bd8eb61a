// The skips that a Go test's own source decides, whatever the product does.
import { type Facts, holds } from "../../../inventory/conditions.ts";

const TEST_PARAMETER = /\(\s*(\w+)\s+\*(?:\w+\.)?[TF]\s*[,)]/g;
const RUN = /\.Run\((?:"([^"\\/]*)"|.*), func\(.*\)$/;
const OPENS_FUNCTION = /\bfunc\(/;

/** Matches a call that skips the test whose code this is, or a subtest. A `reader.Skip(2)` is the product's. */
export function skipCallIn(code: string): RegExp {
  const names = Array.from(code.matchAll(TEST_PARAMETER), ([, name]) => name);
  return new RegExp(`(?<![\\w.])(?:${names.join("|") || "(?!)"})\\.Skip(?:f|Now)?\\(`);
}

function factsOf(isShort: boolean): Facts {
  return (term) => {
    if (term === "testing.Short()") return isShort;
    if (term === "runtime.GOOS") return process.env.GOOS ?? process.platform;
    const [, variable] = /^os\.Getenv\("(\w+)"\)$/.exec(term) ?? [];
    return variable && (process.env[variable] ?? "");
  };
}

/**
 * The names below a test, with `*` for any, of what is sure to skip. `source` is the test's body, and `code` is the same
 * with its strings and comments blanked.
 */
export function writtenSkips(source: string, code: string, skipCall: RegExp, isShort: boolean): string[][] {
  const facts = factsOf(isShort);
  const hasOneRun = code.split(".Run(").length === 2;
  const heads: string[] = [];
  /** The depths of the open functions that may have returned by now, so that what follows is not sure to be reached. */
  const left = new Set<number>();
  const found: { names: string[]; fires: boolean | undefined }[] = [];
  const depthOf = (opening: RegExp): number => heads.findLastIndex((head) => opening.test(head)) + 1;
  const guardsFrom = (depth: number): (boolean | undefined)[] =>
    heads.slice(depth).map((head) => (head.startsWith("if ") ? holds(head.slice(3), facts) : undefined));
  let from = 0;
  for (const { 0: sign, index } of code.matchAll(new RegExp(`[{}]|\\b(?:return|goto)\\b|${skipCall.source}`, "g"))) {
    if (sign === "{") heads.push(source.slice(Math.max(from, code.lastIndexOf("\n", index)), index).trim());
    else if (sign === "}") {
      left.delete(heads.length);
      heads.pop();
    } else if (!sign.endsWith("(")) {
      const depth = depthOf(OPENS_FUNCTION);
      if (!guardsFrom(depth).includes(false)) left.add(depth);
    } else {
      const names = heads.flatMap((head) => (RUN.test(head) ? (RUN.exec(head)?.[1]?.replaceAll(" ", "_") ?? "*") : []));
      // What is around a subtest decides only whether there is one.
      const depth = depthOf(RUN);
      const values = guardsFrom(depth);
      const isKnown = !values.includes(undefined) && (hasOneRun || !names.includes("*"));
      const fires = isKnown ? values.every(Boolean) : undefined;
      // One that may not be reached is passed over, since a sure one before it would have ended the test.
      if (fires !== true || !left.has(depth)) found.push({ names, fires });
    }
    from = index + 1;
  }
  const doubtful = new Set(found.filter(({ fires }) => fires === undefined).map(({ names }) => names.join("/")));
  return found.filter(({ names, fires }) => fires && !doubtful.has(names.join("/"))).map(({ names }) => names);
}
