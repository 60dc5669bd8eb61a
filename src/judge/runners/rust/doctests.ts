// Doctests can stand on anything with a name, at any depth, so they are found among the tokens and not among the items.
import { groupBy } from "../../../base/group.ts";
import { type Edit, edited, indentAt } from "../doctests/edits.ts";
import { codeBlocksIn, opaque } from "../doctests/markdown.ts";
import { bare, implNames } from "./items.ts";
import { isInnerDoc, isOuterDoc, spell, type Token, tokenize } from "./tokens.ts";

/** A doc comment, or an attribute that documents, spelt without its brackets. */
type Doc = { text: string; start: number; end: number };

/** Something that can be documented. Those with one `key` have one name on the roll, and `header` tells them apart. */
type Owner = { key: string; header: string; at: number; docs: Doc[]; code: string };

type Place = { path: string; header: string; hasMembers: boolean };

const DOCUMENTS = /^doc(=|\(test\()|^cfg_attr\(.*,doc(=|\(test\()/s;
const KEYWORD = /^(fn|mod|struct|enum|union|trait|type|const|static|macro_rules|impl)$/;
const QUALIFIER = /^(pub|default|async|unsafe|safe|auto|extern|".*)$/;

function linesOf({ text }: Pick<Doc, "text">): string[] {
  if (text.startsWith("//")) return [text.slice(3)];
  if (!text.startsWith("/*")) {
    const [, line] = /^doc="([^"\\\n]*)"$/.exec(text) ?? [];
    return [line ?? opaque(text)];
  }
  const lines = text.slice(3, -2).split("\n");
  const isStarred = lines.slice(1).every((line) => /^\s*(\*|$)/.test(line));
  return isStarred ? lines.map((line) => line.replace(/^\s*\*/, "")) : lines;
}

const codeOf = (docs: Doc[]): string => codeBlocksIn(docs.flatMap(linesOf)).join("\n\n");

/** The attributes at `from`, and where what follows them starts. */
function takeAttributes(tokens: Token[], from: number, isInner: boolean): { docs: Doc[]; cfg: string; next: number } {
  const opening = isInner ? ["#", "!", "["] : ["#", "["];
  const docs: Doc[] = [];
  let [cfg, next] = ["", from];
  for (let first = tokens[next]; first; first = tokens[++next]) {
    if ((isInner ? isInnerDoc : isOuterDoc)(first)) docs.push(first);
    else if (opening.every((text, ahead) => tokens[next + ahead]?.text === text)) {
      next += opening.length - 1;
      const { inner = [], end } = tokens[next] as Token;
      const text = spell(inner);
      if (DOCUMENTS.test(text)) docs.push({ text, start: first.start, end });
      else if (text.startsWith("cfg(")) cfg += text;
    } else break;
  }
  return { docs, cfg, next };
}

/** The tokens of one item, variant, field or statement from its keyword or name on, and where the next one starts. */
function takeDeclaration(tokens: Token[], from: number): { own: Token[]; next: number } {
  const text = (index: number): string => tokens[index]?.text ?? "";
  let start = from;
  const isQualifier = (): boolean =>
    QUALIFIER.test(text(start)) ||
    (text(start) === "(" && text(start - 1) === "pub") ||
    (text(start) === "const" && /^(fn|unsafe|async|extern)$/.test(text(start + 1)));
  while (isQualifier()) start += 1;
  const isItem = KEYWORD.test(text(start));
  let [end, angles] = [start, 0];
  for (; end < tokens.length; end++) {
    const token = tokens[end] as Token;
    if (end > from && (isOuterDoc(token) || (token.text === "#" && !isItem))) break;
    angles = Math.max(0, angles + Number(token.text === "<") - Number(token.text === ">" && text(end - 1) !== "-"));
    const isLast = token.text === "{" ? !/^[,>]$/.test(text(end + 1)) : token.text === "," && !isItem && angles === 0;
    if (isLast || token.text === ";") return { own: tokens.slice(start, end + 1), next: end + 1 };
  }
  return { own: tokens.slice(start, end), next: end };
}

function* ownersIn(tokens: Token[], start: number, { path, header, hasMembers }: Place): Generator<Owner> {
  const inner = takeAttributes(tokens, 0, true);
  yield { key: `${path}!`, header, at: tokens[0]?.start ?? start, docs: inner.docs, code: codeOf(inner.docs) };
  for (let index = inner.next; index < tokens.length; ) {
    const at = (tokens[index] as Token).start;
    const { docs, cfg, next } = takeAttributes(tokens, index, false);
    const declaration = takeDeclaration(tokens, next);
    index = declaration.next;
    const { own } = declaration;
    const [first = "", ...words] = own.map(({ text }) => text);
    const isItem = KEYWORD.test(first);
    const name =
      first === "impl" ? implNames(own).type : isItem ? words.find((word) => !/^(!|mut)$/.test(word)) : first;
    const isNamed = isItem || hasMembers;
    const place = {
      path: isNamed ? `${path}::${bare(name ?? "")}` : path,
      header: header + cfg + (first === "impl" ? spell(own.slice(0, -1)) : first),
      hasMembers: hasMembers || /^(enum|struct|union)$/.test(first),
    };
    const key = isItem ? `${place.path}${first === "impl" ? " impl" : ""}` : `${path}.${bare(first)}`;
    if (isNamed || docs.length > 0) yield { key, header: place.header, at, docs, code: codeOf(docs) };
    for (const group of own) {
      // Only a module's or a function's own block can have documentation inside it.
      const within = group.inner ? [...ownersIn(group.inner, group.start + 1, place)] : [];
      yield* within.slice(isItem && group.text === "{" ? 0 : 1);
    }
  }
}

function ownersOf(source: string): Map<string, Owner[]> {
  const owners = ownersIn(tokenize(source) ?? [], source.length, { path: "", header: "", hasMembers: false });
  return groupBy(owners, ({ key }) => key);
}

/** From the surest sign that two namesakes are the same, to none. */
const LIKENESSES: ((was: Owner, now: Owner) => boolean)[] = [
  (was, now) => was.header === now.header && was.code === now.code,
  (was, now) => was.header === now.header,
  (was, now) => was.code === now.code,
  (was, now) => was.code !== "" && now.code !== "",
  (was) => was.code !== "",
];

/** For each of `proposed`, the one of `frozen` that it is. */
function pairs(frozen: Owner[], proposed: Owner[]): Map<Owner, Owner> {
  const paired = new Map<Owner, Owner>();
  const left = new Set(frozen);
  for (const isLike of LIKENESSES) {
    for (const was of left) {
      const now = proposed.find((each) => !paired.has(each) && isLike(was, each));
      if (now && left.delete(was)) paired.set(now, was);
    }
  }
  return paired;
}

/** `proposed` with the frozen documentation wherever the code in it has changed. Prose is free to change. */
export function withFrozenDoctests(frozen: string, proposed: string): string {
  const edits: Edit[] = [];
  const owners = ownersOf(proposed);
  for (const [key, namesakes] of ownersOf(frozen)) {
    // Doctests that the agent adds under a name that had none stay: they have no frozen one's place to take.
    if (namesakes.every(({ code }) => code === "")) continue;
    const paired = pairs(namesakes, owners.get(key) ?? []);
    for (const now of owners.get(key) ?? []) {
      const was = paired.get(now);
      if (now.code === (was?.code ?? "")) continue;
      // A line of prose is kept for a newcomer, since the crate may deny missing documentation.
      const [source, docs] = was?.docs.length
        ? [frozen, was.docs]
        : [proposed, now.docs.slice(0, 1).filter((doc) => codeOf([doc]) === "")];
      const text = docs.map(({ start, end }) => `${source.slice(start, end)}\n${indentAt(proposed, now.at)}`).join("");
      edits.push({ start: now.at, end: now.at, text });
      for (const { start, end } of now.docs) {
        edits.push({ start, end: proposed.length - proposed.slice(end).trimStart().length, text: "" });
      }
    }
  }
  return edited(proposed, edits);
}

/** The code blocks in a file's line comments, which are found whether or not the file parses. */
export function doctestsIn(source: string): string[] {
  const runs = source.match(/(?:^[ \t]*\/\/(?:!|\/(?!\/)).*\r?\n?)+/gm) ?? [];
  const lines = (run: string): string[] => run.split("\n").flatMap((line) => linesOf({ text: line.trim() || "///" }));
  return runs.flatMap((run) => codeBlocksIn(lines(run)));
}

/** The files that documentation includes, as written. A path that starts with "/" is from the package's folder. */
export function includedDocs(source: string): string[] {
  const INCLUDE = /\bdoc\w*\s*(?:=|!\s*[({])[^;\]]*?\binclude_str\s*!([^;\]]*)|\bdoctest\s*!\s*(\([^;]*)/g;
  return Array.from(source.matchAll(INCLUDE)).flatMap(([, included, tested]) => {
    const text = included ?? tested ?? "";
    if (text.includes("CARGO_PKG_README")) return "/README.md";
    return Array.from(text.matchAll(/"([^"]*\.\w+)"/g), ([, path = ""]) => path);
  });
}
