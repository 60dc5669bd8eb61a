// Rust refuses a name that is imported twice, so an import for tests must give way once the product makes it too.
import type { Item } from "./items.ts";
import { type Token, tokenize } from "./tokens.ts";

/** Each path that a `use` brings in, as `a::{b, c as d}` does `a::b` and `a::c as d`. */
function pathsIn(tokens: Token[], prefix = ""): string[] {
  const paths: string[] = [];
  let path = prefix;
  for (const { text, inner } of [...tokens, { text: ",", inner: undefined }]) {
    if (inner) paths.push(...pathsIn(inner, path));
    else if (/^[,;]$/.test(text) && path !== prefix) paths.push(path.replace(/::self\b/, ""));
    path = inner || /^[,;]$/.test(text) ? prefix : path + (text === "as" ? " as " : text);
  }
  return paths;
}

/** `head` is what stands before the keyword: attributes and visibility. */
function readImport({ start, end }: Item, source: string): { head: string; paths: string[] } {
  const text = source.slice(start, end);
  const tokens = tokenize(text) ?? [];
  const at = tokens.findIndex((token) => token.text === "use");
  return { head: text.slice(0, tokens[at]?.start), paths: pathsIn(tokens.slice(at + 1)) };
}

/** The text of a frozen import, less the names that `items` of the proposed file import in every build. */
export function stillToImport(test: Item, frozen: string, items: Item[], proposed: string): string {
  const always = items.filter(
    ({ kind, attributes }) => kind === "use" && !attributes.some(({ text }) => text.startsWith("cfg")),
  );
  const taken = new Set(always.flatMap((item) => readImport(item, proposed).paths));
  const { head, paths } = readImport(test, frozen);
  const left = paths.filter((path) => !taken.has(path) || /(\*| as _)$/.test(path));
  if (left.length === paths.length) return frozen.slice(test.start, test.end);
  return left.map((path) => `${head}use ${path};`).join("\n");
}
