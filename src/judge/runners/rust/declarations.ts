// Divides Rust tokens into items, variants, fields or statements, each with its attributes.
import { isInnerDoc, isOuterDoc, spell, type Token } from "./tokens.ts";

/** An attribute, spelt without its brackets, or a doc comment. */
export type Attribute = { text: string; start: number; end: number; isDoc: boolean };

/** `own` starts at its keyword. With no keyword of an item, `name` is undefined. An `impl` has its type's name. */
export type Declaration = { attributes: Attribute[]; start: number; own: Token[]; name?: string; trait?: string };

const KEYWORD = /^(fn|mod|struct|enum|union|trait|type|const|static|macro_rules|impl)$/;
const QUALIFIER = /^(pub|default|async|unsafe|safe|auto|extern|".*)$/;
const ENDS_AT_SEMICOLON = /^(use|type|const|static)$/;
const ANGLES = new Map(Object.entries({ "<": 1, "<<": 2, ">": -1, ">=": -1, ">>": -2, ">>=": -2 }));

/** The trait and the type of an `impl`, without paths, generics or bounds. */
function implNames(own: Token[]): { name: string; trait: string } {
  const names = [""];
  let angles = 0;
  for (const token of own.slice(1, -1)) {
    angles += ANGLES.get(token.text) ?? 0;
    if (angles > 0) continue;
    if (token.text === "where") break;
    if (token.text === "for") names.push("");
    else if (token.inner || /^\p{XID_Continue}/u.test(token.text)) names[names.length - 1] = token.text;
  }
  return { name: names.pop() ?? "", trait: names[0] ?? "" };
}

/** `attributes` are the inner ones, which come first. */
export function declarationsIn(tokens: Token[]): { attributes: Attribute[]; declarations: Declaration[] } {
  let at = 0;
  const text = (ahead = 0): string => tokens[at + ahead]?.text ?? "";

  function attributeHere(isInner: boolean): Attribute | undefined {
    const [first, group] = [tokens[at], tokens[at + (isInner ? 2 : 1)]];
    if (first && (isInner ? isInnerDoc : isOuterDoc)(first)) return { ...first, isDoc: true };
    if (first?.text !== "#" || group?.text !== "[" || (isInner && text(1) !== "!")) return undefined;
    const spelt = spell(group.inner ?? []);
    return { text: spelt, start: first.start, end: group.end, isDoc: spelt.startsWith("doc=") };
  }

  function takeAttributes(isInner: boolean): Attribute[] {
    const found: Attribute[] = [];
    for (let next = attributeHere(isInner); next; next = attributeHere(isInner)) {
      found.push(next);
      at += text() !== "#" ? 1 : isInner ? 3 : 2;
    }
    return found;
  }

  function takeOwn(): Token[] {
    while (QUALIFIER.test(text()) || /^const (fn|unsafe|async|extern)$/.test(`${text()} ${text(1)}`))
      at += text() === "pub" && text(1) === "(" ? 2 : 1;
    const [from, isItem, needsSemicolon] = [at, KEYWORD.test(text()), ENDS_AT_SEMICOLON.test(text())];
    for (let angles = 0; at < tokens.length; ) {
      // One that lacks its end must not swallow what follows. Only a generic parameter has attributes partway.
      const next = attributeHere(false);
      if (next && (!isItem || angles === 0 || (!next.isDoc && /\btest\b/.test(next.text)))) break;
      const token = tokens[at++] as Token;
      angles = Math.max(0, angles + (ANGLES.get(token.text) ?? 0));
      // A block before "," or ">" is a constant among generic arguments.
      const isBody = token.text === "{" && !needsSemicolon && !/^[,>]/.test(text());
      if (isBody || token.text === ";" || (token.text === "," && !isItem && angles === 0)) break;
    }
    return tokens.slice(from, at);
  }

  const inner = takeAttributes(true);
  const declarations: Declaration[] = [];
  for (let first = tokens[at]; first; first = tokens[at]) {
    const [attributes, own] = [takeAttributes(false), takeOwn()];
    const [keyword = "", ...words] = own.map((token) => token.text);
    const isNamed = KEYWORD.test(keyword) || (keyword === "crate" && words[0] !== "::");
    const name = isNamed ? (words.find((word) => !/^(!|mut)$/.test(word)) ?? "") : undefined;
    declarations.push({ attributes, start: first.start, own, name, ...(keyword === "impl" && implNames(own)) });
  }
  return { attributes: inner, declarations };
}
