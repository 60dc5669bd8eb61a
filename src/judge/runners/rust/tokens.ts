// Just enough of Rust's lexical grammar to tell where an item starts and ends.

/** A word, a literal, a doc comment, a sign, or a bracketed group, whose `text` is its opening bracket. */
export type Token = { text: string; start: number; end: number; inner?: Token[] };

const SIMPLE = new RegExp(
  [
    /[\s\u0085\u200e\u200f]+/,
    /\/\/[^\n]*/,
    /[bc]?r(#*)"[\s\S]*?"\1/,
    /[bc]?"[^"\\]*(?:\\[\s\S][^"\\]*)*"/,
    /b?'(?:\\[^\n][^'\n]*|[^'\\\n])'/,
    /'?(?:r#)?\p{XID_Continue}+/u,
    /[^"]/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "uy",
);
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
/** A byte order mark and a "#!" line. */
const PREAMBLE = /^\ufeff?(#!(?!\s*\[)[^\n]*)?/;
const MAX_DEPTH = 500;

export const isOuterDoc = ({ text }: Token): boolean => /^(\/\/\/(?!\/)|\/\*\*(?![*/]))/.test(text);
export const isInnerDoc = ({ text }: Token): boolean => /^\/[/*]!/.test(text);

/** Block comments nest. */
function endOfComment(source: string, start: number): number | undefined {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(source); mark; mark = marks.exec(source)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return undefined;
}

function endOfToken(source: string, start: number): number | undefined {
  if (source.startsWith("/*", start)) return endOfComment(source, start);
  SIMPLE.lastIndex = start;
  return SIMPLE.test(source) ? SIMPLE.lastIndex : undefined;
}

/** Undefined when a bracket, a string or a comment is not closed. */
export function tokenize(source: string): Token[] | undefined {
  const top: Token[] = [];
  const open: Token[] = [];
  for (let start = PREAMBLE.exec(source)?.[0].length ?? 0; start < source.length; ) {
    const end = endOfToken(source, start);
    if (end === undefined || open.length > MAX_DEPTH) return undefined;
    const token: Token = { text: source.slice(start, end), start, end };
    start = end;
    if (/^([\s\u0085\u200e\u200f]|\/[/*])/.test(token.text) && !isOuterDoc(token) && !isInnerDoc(token)) continue;
    if (/^[)\]}]$/.test(token.text)) {
      const group = open.pop();
      if (!group || CLOSERS[group.text] !== token.text) return undefined;
      group.end = end;
      continue;
    }
    (open.at(-1)?.inner ?? top).push(token);
    if (Object.hasOwn(CLOSERS, token.text)) open.push(Object.assign(token, { inner: [] }));
  }
  return open.length === 0 ? top : undefined;
}

/** Tokens as text with no spaces or comments, as in `cfg(all(test,unix))`. */
export function spell(tokens: Token[]): string {
  return tokens.map(({ text, inner }) => (inner ? text + spell(inner) + CLOSERS[text] : text)).join("");
}
