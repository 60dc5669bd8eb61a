// Go's tests are read from their frozen source, so that the test inventory does not depend on a package that compiles or starts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { outputOf } from "../child.ts";
import type { GoCommand } from "./command.ts";
import { skipCallIn, writtenSkips } from "./skips.ts";

export type Declared = {
  name: string;
  file: string;
  /** False for an example that states no output. */
  runs: boolean;
  /** Its first statement skips it. */
  skips: boolean;
  /** The names below it of what its source skips, were it to run that far. */
  maySkip: string[][];
};

export type GoPackage = { path: string; tests: Declared[]; hasMain: boolean };

type Listed = { ImportPath: string; Dir?: string; TestGoFiles?: string[]; XTestGoFiles?: string[] };

const NOT_CODE = /\/\/[^\n]*|\/\*[\s\S]*?\*\/|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const FUNCTION = /(?<=^|;)[ \t]*func\s+((?:Test|Fuzz|Example)(?!\p{Ll})[\p{L}\p{N}_]*)\s*\(([^)]*)\)\s*\{/gmu;
const IF_SHORT = /^\s*if testing\.Short\(\) \{\s*/;
const STATES_OUTPUT = /^(\s*(\/\/|\/\*))+\s*(unordered )?output:/i;
/** The flags that decide which files make up a package. */
const CHOOSES_FILES = /^--?(tags|race|msan|asan|mod|modfile|overlay|compiler)(=|$)/;

/** Where the block that is open at `start` closes. */
function blockEnd(code: string, start: number): number {
  let depth = 1;
  for (const { 0: sign, index } of code.slice(start).matchAll(/[{}]|\nfunc\s+[\p{L}_]/gu)) {
    depth += sign === "{" ? 1 : -1;
    // In a file that does not compile, the braces may not pair.
    if (depth === 0 || sign.length > 1) return start + index;
  }
  return code.length;
}

/** Go runs an example only if its last run of comments opens by stating the output. */
function statesOutput(body: string): boolean {
  let [last, end, isTrailing] = ["", 0, false];
  for (const { 0: text, index } of body.matchAll(NOT_CODE)) {
    if (!text.startsWith("/")) continue;
    // A comment that trails code is not joined by one on the next line.
    const isJoined = last !== "" && (isTrailing ? /^[ \t]*$/ : /^[ \t\r]*\n?[ \t]*$/).test(body.slice(end, index));
    if (!isJoined) [last, isTrailing] = ["", !/\n[ \t]*$/.test(body.slice(end, index))];
    last += text;
    end = index + text.length;
  }
  return STATES_OUTPUT.test(last);
}

function declaredIn(file: string, isShort: boolean): (Declared & { isMain: boolean })[] {
  const source = readFileSync(file, "utf8");
  const code = source.replace(NOT_CODE, (text) => text.replace(/[^\n]/g, " "));
  return Array.from(code.matchAll(FUNCTION), ({ 0: head, 1: name = "", 2: parameter = "", index }) => {
    const start = index + head.length;
    const end = blockEnd(code, start);
    const body = code.slice(start, end);
    const runs = !name.startsWith("Example") || statesOutput(source.slice(start, end));
    const skipCall = skipCallIn(head + body);
    const skips = (isShort ? body.replace(IF_SHORT, "") : body).trimStart().search(skipCall) === 0;
    const maySkip = writtenSkips(source.slice(start, end), body, skipCall, isShort);
    return { name, file, runs, skips, maySkip, isMain: name === "TestMain" && /\bM\s*$/.test(parameter) };
  });
}

export function packagesOf(go: string, { lead, flags, packages, value }: GoCommand): GoPackage[] {
  const choosing = flags.filter((flag) => CHOOSES_FILES.test(flag));
  const listing = outputOf(go, [...lead, "list", "-e", "-json", ...choosing, ...packages]);
  const listed: Listed[] = JSON.parse(`[${listing.replace(/^\}\n(?=\{)/gm, "},")}]`);
  return listed.map(({ ImportPath, Dir = "", TestGoFiles = [], XTestGoFiles = [] }) => {
    const files = [...TestGoFiles, ...XTestGoFiles].map((name) => join(Dir, name));
    const all = files.flatMap((file) => declaredIn(file, value("short") === "true"));
    return { path: ImportPath, tests: all.filter(({ isMain }) => !isMain), hasMain: all.some(({ isMain }) => isMain) };
  });
}
