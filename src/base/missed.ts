// What a program's output says that it looked for and did not find.

import { plain } from "./text.ts";

const MISSING_FILE =
  /cannot find|can't open|cannot open|no such file|not found|ENOENT|failed to (resolve|load)|does not exist/i;
const MISSING_VARIABLE =
  /\b(unset|not set|missing|required|undefined|not defined|unbound|KeyError|must be set|not found)\b/i;
const MAX_LINE_LENGTH = 2000;

/** Paths that a build makes. */
export const BUILT = /(^|\/)(dist|build|lib|out|output|target|esm|cjs|generated|gen|\.next)(\/|$)|\.(js|so|o|wasm)$/;

const linesWith = (sign: RegExp, text: string): string[] =>
  text
    .split("\n")
    .map((line) => plain(line.slice(0, MAX_LINE_LENGTH)))
    .filter((line) => sign.test(line));

const matchesIn = (lines: string[], pattern: RegExp): string[] => [
  ...new Set(lines.flatMap((line) => Array.from(line.matchAll(pattern), (match) => match[1] ?? match[2] ?? ""))),
];

/** The paths, as they are written, in the lines that complain of a missing file. */
export function pathsMissedIn(text: string): string[] {
  return matchesIn(linesWith(MISSING_FILE, text), /['"`]([^'"`\s][^'"`]*)['"`]|(?<!\S)([\w.~/][^\s'"`:]*)(?=:|$)/g)
    .filter((path) => /[./]/.test(path))
    .map((path) => path.replace("file://", ""));
}

/** The names that could be variables, in the lines that complain of something unset. */
export const variablesMissedIn = (text: string): string[] =>
  matchesIn(linesWith(MISSING_VARIABLE, text), /\b([A-Z][A-Z\d_]{2,})\b/g);

const UNRESOLVED =
  /(?:getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|could not resolve host(?:name)?:?|dial tcp: lookup|failed to resolve) '?([\w-]+(?:\.[\w-]+)+)/gi;

/** The hosts that could not be looked up. */
export const hostsMissedIn = (text: string): string[] => matchesIn([text], UNRESOLVED);
