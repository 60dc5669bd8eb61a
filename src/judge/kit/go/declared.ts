// Go's tests are read from their frozen source, so that the roll does not depend on a package that compiles or starts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { outputOf } from "../child.ts";
import type { GoCommand } from "./command.ts";
import { writtenSkips } from "./skips.ts";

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

const NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const FUNCTION = /(?<=^|;)[ \t]*func\s+((?:Test|Fuzz|Example)(?!\p{Ll})[\p{L}\p{N}_]*)\s*\(([^)]*)\)\s*\{/gmu;
const SKIP = /^\s*\w+\.Skip(f|Now)?\(/;
const SKIP_IF_SHORT = /^\s*if testing\.Short\(\) \{\s*\w+\.Skip(f|Now)?\(/;
const STATES_OUTPUT = /^\s*(\/\/|\/\*)\s*(unordered )?output:/im;
/** The flags that decide which files make up a package. */
const CHOOSES_FILES = /^--?(tags|race|msan|asan|mod|modfile|overlay|compiler)(=|$)/;

function declaredIn(file: string, isShort: boolean): (Declared & { isMain: boolean })[] {
  const source = readFileSync(file, "utf8");
  const code = source.replace(NOT_CODE, (text) => text.replace(/[^\n]/g, " "));
  return Array.from(code.matchAll(FUNCTION), ({ 0: head, 1: name = "", 2: parameter = "", index }) => {
    const start = index + head.length;
    const end = start + code.slice(start).search(/^\}|^func\b|$(?![\s\S])/m);
    const body = code.slice(start, end);
    const runs = !name.startsWith("Example") || STATES_OUTPUT.test(source.slice(start, end));
    const skips = SKIP.test(body) || (isShort && SKIP_IF_SHORT.test(body));
    const maySkip = writtenSkips(source.slice(start, end), body, isShort);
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
