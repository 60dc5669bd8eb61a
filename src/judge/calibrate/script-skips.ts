// JavaScript runners learn of a test by running its file, so the skips in one that hangs or does not load are read from
// its source, and only where nothing but suites and loops encloses them: no condition that the product could steer.
import { type Facts, holds } from "../inventory/conditions.ts";
import { asWritten, exceptMatcher, idOf, NAME_SEPARATOR } from "../inventory/ids.ts";

const HEAD = /^(?:await )?(x?)(it|test|specify|describe|suite|context)((?:\.\w+)*)(?=[(`])/;
const TAKES_TWO_CALLS = /\.(each|for|skipIf|runIf)$/;
const NAME = /^\(\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1\s*(.*)$/;
const SKIP_OPTION = /^,\s*\{[^{}]*?\b(?:skip|todo):\s*((?:"[^"]*"|'[^']*'|[^,}])+)/;
const OPENS_WITH_SKIP =
  /^,\s*(?:async )?(?:function\s*\w*\s*\((\w*)\)|\(?(\w+)\)? =>)\s*\{?\s*(?:if \((.*?)\) \{?\s*)?(?:return )?(this|t|ctx|context)\.(?:skip|todo)\(\s*((?:[^,()]|\(\))*)(.)/;
/** A test that is declared partway through a line, as by `if (on) it("a")` or `(on ? it : it.skip)("a")`. */
const INNER_TEST = /(?<![\w.])(?:it|test|specify)(?:\.\w+)*\)?(\(\s*["'`].*)/;
const BLOCK_COMMENT = /^([ \t]*)\/\*[\s\S]*?\*\/[ \t]*/gm;
/** Names are compared as they will be on the roll, where a file ties a pattern to the start of an id. */
const ANY_FILE = "any.test.js";
const LOOP = /^for\b|\.(forEach|map)\(/;

/** `name` has `*` for what is computed. */
type Call = { name: string; isSuite: boolean; skips: boolean };
/** An enclosing line. It is not `certain` if it, or one around it, may keep what it holds from being declared. */
type Block = { indent: number; names: string[]; certain: boolean; skips: boolean };

/** Whether a test's function, which `rest` starts with, is sure to skip before it does anything else. */
function opensWithSkip(rest: string, isTable: boolean, facts: Facts, isNodeTest: boolean): boolean {
  const [opening, ofFunction, ofArrow, guard = "true", owner, given = "", next] = OPENS_WITH_SKIP.exec(rest) ?? [];
  if (!opening || !holds(guard, facts)) return false;
  if (owner === "this") return ofFunction !== undefined;
  // The product may have a `skip` of its own, and so may a table's row.
  if (isTable || owner !== (ofFunction ?? ofArrow)) return false;
  // Vitest's takes a condition where node:test's takes a reason.
  return isNodeTest || /^["'`]/.test(given) || (next !== "(" && holds(given || "true", facts) === true);
}

/** `text` is a whole statement, on one line. */
function callIn(text: string, facts: Facts, isNodeTest: boolean): Call | undefined {
  const [head, crossed, kind = "", marks = ""] = HEAD.exec(text) ?? [];
  if (!head) return undefined;
  const isSuite = /^(describe|suite|context)$/.test(kind);
  const [first = "", given = ""] =
    (TAKES_TWO_CALLS.test(marks) && /^[(`](.*?)[)`](?=\()/.exec(text.slice(head.length))) || [];
  const [, quote, written, rest = ""] = NAME.exec(text.slice(head.length + first.length)) ?? [];
  if (written === undefined) return { name: "*", isSuite, skips: false };
  let name = quote === "`" ? written.replace(/\$\{.*?\}/g, "*") : written;
  const isTable = /\.(each|for)$/.test(marks);
  if (isTable) name = name.replace(/%[a-z#$]|\$[\w.]+/g, "*");
  name = name.replace(/\\(.)/g, "$1") + (/^[,)]/.test(rest) ? "" : "*");

  const option = SKIP_OPTION.exec(rest)?.[1];
  const skips = [
    crossed || /\.(skip|todo)\b/.test(marks) || (!isSuite && rest.startsWith(")")),
    /If$/.test(marks) && holds(given, facts) === marks.endsWith("skipIf"),
    option && holds(option.replace(/\s*(&&\s*(["']).*\2|\?\s*(["']).*\3\s*:\s*(false|undefined))\s*$/, ""), facts),
    !isSuite && opensWithSkip(rest, isTable, facts, isNodeTest),
  ].some(Boolean);
  return { name, isSuite, skips };
}

/** The statement that starts a line, as far as is needed to tell what it declares. */
function statementAt(lines: string[], at: number): string {
  const indent = (lines[at] as string).search(/\S/);
  const taken = [lines[at] as string];
  for (const line of lines.slice(at + 1, at + 200)) {
    if (line.search(/\S/) <= indent && !/^\s*[)\]}`]/.test(line)) break;
    taken.push(line);
  }
  return taken.map((line) => line.trim()).join(" ");
}

/** The names of the tests and suites that `source` is sure to skip, with `*` for any text. It goes by indentation. */
export function scriptSkips(source: string, facts: Facts): string[][] {
  const found: Block[] = [];
  const open: Block[] = [{ indent: -1, names: [], certain: true, skips: false }];
  const isNodeTest = /["']node:test["']/.test(source);
  const lines = source
    .replace(BLOCK_COMMENT, "$1")
    .split(/\r?\n/)
    .filter((text) => !/^\s*($|\/\/|\/?\*)/.test(text));
  for (const [at, line] of lines.entries()) {
    const indent = line.search(/\S/);
    // The end of a table, as in `])("name", () => {`, goes on with the call that it belongs to.
    if (indent === open.at(-1)?.indent && /^\s*[\]`]\)?\(/.test(line)) continue;
    while ((open.at(-1) as Block).indent >= indent) open.pop();
    const outer = open.at(-1) as Block;
    const call = HEAD.test(line.trim()) ? callIn(statementAt(lines, at), facts, isNodeTest) : undefined;
    const inner = call || outer.skips ? undefined : callIn(`it${INNER_TEST.exec(line)?.[1] ?? ""}`, facts, isNodeTest);
    if (inner) found.push({ indent, names: [...outer.names, inner.name], certain: false, skips: false });
    const names = call ? [...outer.names, call.name] : outer.names;
    const skips = outer.skips || (outer.certain && call?.skips === true);
    if (call && !outer.skips) found.push({ indent, names, certain: outer.certain, skips });
    open.push({ indent, names, certain: outer.certain && (call ? call.isSuite : LOOP.test(line.trim())), skips });
  }
  // A name that a live test could have could be that test's skip.
  const live = found.filter(({ skips }) => !skips).map(({ names }) => idOf(ANY_FILE, names));
  const depthOf = (id: string): number => id.split(NAME_SEPARATOR).length;
  const isOwn = (id: string): boolean => {
    const excuses = exceptMatcher([id]);
    return !live.some(
      (other) =>
        excuses(other) ||
        excuses(asWritten(other)) ||
        (id.includes("*") && depthOf(other) === depthOf(id) && exceptMatcher([other])(id)),
    );
  };
  return found
    .filter(({ names, skips }) => skips && /[^*\s]/.test(names.at(-1) ?? "") && isOwn(idOf(ANY_FILE, names)))
    .map(({ names }) => names);
}
