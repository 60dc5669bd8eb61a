import { MatchError } from "./code.ts";

/** A `sign` is punctuation or an operator made of it. The `text` of a string is its value. */
export type Token = { kind: "name" | "sign" | "number" | "string" | "end"; text: string; at: number };

const MAX_TOKENS = 2000;
const TOKEN =
  /(?<blank>\s+|\/\/.*|\/\*[\s\S]*?\*\/)|(?<name>[\p{L}_$][\p{L}\p{M}\d_$]*)|(?<number>\d[\d_]*(?:\.\d+)?)|(?<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)|(?<sign>&&|\|\||[=!<>]=|\?\?|\?\.|[-+*/%<>!?:.,#|()[\]{}])/uy;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** A backslash before any other letter or sign stays, so that "\." reaches a regular expression as written. */
function unquote(written: string): string {
  const body = written.slice(1, -1);
  if (written.startsWith("`")) return body;
  return body.replace(/\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|(.))/g, (whole, byte, unit, letter: string) => {
    if (byte ?? unit) return String.fromCharCode(Number.parseInt(byte ?? unit, 16));
    return "\\\"'".includes(letter) ? letter : (ESCAPES[letter] ?? whole);
  });
}

function strayMessage(character: string): string {
  if ("\"'`".includes(character)) return `this string has no closing ${character}. Add it.`;
  if ("“”‘’".includes(character)) return "this is a curly quote. Write a straight one.";
  const meant = { "=": "==", "&": "&&" }[character];
  return `${JSON.stringify(character)} has no meaning here. ${meant ? `Write ${meant}.` : "Remove it, or put it in quotes."}`;
}

export function tokensOf(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const groups = TOKEN.exec(source)?.groups;
    if (!groups) throw new MatchError(strayMessage(source.charAt(at)), at);
    if (tokens.length >= MAX_TOKENS)
      throw new MatchError(
        `the match is too long, at over ${MAX_TOKENS} words and signs. Move its logic into a script.`,
        at,
      );
    for (const kind of ["name", "number", "string", "sign"] as const) {
      const text = groups[kind];
      if (text !== undefined) tokens.push({ kind, text: kind === "string" ? unquote(text) : text, at });
    }
  }
  return tokens;
}
