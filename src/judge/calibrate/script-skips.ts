// JavaScript runners learn of a test by running its file, so the skips in one that hangs or does not load are read from
// its source, and only where nothing but suites and loops encloses them: no condition that the product could steer.
import { exceptMatcher } from "../checks/tests.ts";
import { type Facts, holds } from "../roll/conditions.ts";
import { NAME_SEPARATOR } from "../roll/ids.ts";

const HEAD = /^(?:await )?(x?)(it|test|specify|describe|suite|context)((?:\.\w+)*)(?=[(`])/;
const TAKES_TWO_CALLS = /\.(each|for|skipIf|runIf)$/;
const NAME = /^\(\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1\s*(.*)$/;
const SKIP_OPTION = /^,\s*\{[^{}]*?\b(?:skip|todo):\s*((?:"[^"]*"|'[^']*'|[^,}])+)/;
const OPENS_WITH_SKIP =
  /^,\s*(?:async )?(?:function\s*\w*\s*\(\w*\)|\(?\w+\)? =>)\s*\{?\s*(?:if \((.*?)\) \{?\s*)?(?:return )?(?:this|t|ctx|context)\.(?:skip|todo)\(/;
const LOOP = /^for\b|\.(forEach|map)\(/;

/** `name` has `*` for what is computed. */
type Call = { name: string; isSuite: boolean; skips: boolean };
/** An enclosing line. It is not `certain` if it, or one around it, may keep what it holds from being declared. */
type Block = { indent: number; names: string[]; certain: boolean; skips: boolean };

/** `text` is a whole statement, on one line. */
function callIn(text: string, facts: Facts): Call | undefined {
  const [head, crossed, kind = "", marks = ""] = HEAD.exec(text) ?? [];
  if (!head) return undefined;
  const isSuite = /^(describe|suite|context)$/.test(kind);
  const [first = "", given = ""] =
    (TAKES_TWO_CALLS.test(marks) && /^[(`](.*?)[)`](?=\()/.exec(text.slice(head.length))) || [];
  const [, quote, written, rest = ""] = NAME.exec(text.slice(head.length + first.length)) ?? [];
  if (written === undefined) return { name: "*", isSuite, skips: false };
  let name = quote === "`" ? written.replace(/\$\{.*?\}/g, "*") : written;
  if (/\.(each|for)$/.test(marks)) name = name.replace(/%[a-z#$]|\$[\w.]+/g, "*");
  name = name.replace(/\\(.)/g, "$1") + (/^[,)]/.test(rest) ? "" : "*");

  const [option, opening] = [SKIP_OPTION.exec(rest)?.[1], isSuite ? null : OPENS_WITH_SKIP.exec(rest)];
  const skips = [
    crossed || /\.(skip|todo)\b/.test(marks) || (!isSuite && rest.startsWith(")")),
    /If$/.test(marks) && holds(given, facts) === marks.endsWith("skipIf"),
    option && holds(option.replace(/\s*(&&\s*(["']).*\2|\?\s*(["']).*\3\s*:\s*false)\s*$/, ""), facts),
    opening && holds(opening[1] ?? "true", facts),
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
  const lines = source.split(/\r?\n/).filter((text) => !/^\s*($|\/\/|\/?\*)/.test(text));
  for (const [at, line] of lines.entries()) {
    const indent = line.search(/\S/);
    // The end of a table, as in `])("name", () => {`, goes on with the call that it belongs to.
    if (indent === open.at(-1)?.indent && /^\s*[\]`]\)?\(/.test(line)) continue;
    while ((open.at(-1) as Block).indent >= indent) open.pop();
    const outer = open.at(-1) as Block;
    const call = HEAD.test(line.trim()) ? callIn(statementAt(lines, at), facts) : undefined;
    const names = call ? [...outer.names, call.name] : outer.names;
    const skips = outer.skips || (outer.certain && call?.skips === true);
    if (call && !outer.skips) found.push({ indent, names, certain: outer.certain, skips });
    open.push({ indent, names, certain: outer.certain && (call ? call.isSuite : LOOP.test(line.trim())), skips });
  }
  // A name that a live test could have could be that test's skip.
  const live = found.filter(({ skips }) => !skips).map(({ names }) => names.join(NAME_SEPARATOR));
  const isOwn = (id: string): boolean =>
    !live.some(
      (other) =>
        other.split(NAME_SEPARATOR).length === id.split(NAME_SEPARATOR).length &&
        (exceptMatcher([id])(other) || (id.includes("*") && exceptMatcher([other])(id))),
    );
  return found
    .filter(({ names, skips }) => skips && /[^*\s]/.test(names.at(-1) ?? "") && isOwn(names.join(NAME_SEPARATOR)))
    .map(({ names }) => names);
}
