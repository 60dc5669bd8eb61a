// The items of a Rust file, and which of them are tests. Nothing inside a function is looked at.
import { posix } from "node:path";
import { isInnerDoc, isOuterDoc, spell, type Token, tokenize } from "./tokens.ts";

/** An attribute, spelt without its brackets, or a doc comment. */
export type Attribute = { text: string; start: number; end: number; isDoc: boolean };

export type Item = {
  /** "fn", "mod", "impl" and so on; "macro" for a macro's call. */
  kind: string;
  /** For an `impl`, its type and its trait. */
  name: string;
  /** Says which item of another version of the file is the same one. */
  key: string;
  attributes: Attribute[];
  /** With its attributes. */
  start: number;
  end: number;
  /** It is a test, or is compiled only for tests. */
  isTest: boolean;
  /** Of an inline module, an `impl` or a trait. */
  body?: Body;
};

/** `attributes` are the inner ones, and `end` is where the last thing in it ends. */
export type Body = { attributes: Attribute[]; items: Item[]; start: number; end: number };

const QUALIFIER = /^(pub|\(|default|async|unsafe|safe|auto|extern|".*)$/;
const NAMED = /^(fn|mod|struct|enum|union|trait|type|const|static|crate|macro_rules)$/;
const ENDS_AT_SEMICOLON = /^(use|type|const|static)$/;
const TEST_ATTRIBUTE = /^(\w*::)*(test|bench|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)(\(|$)/;
const DECLARES_TEST = /#\[(\w*::)*test[\](]/;

/** An identifier without the "r#" that lets it be a keyword. */
export const bare = (name: string): string => name.replace(/^r#/, "");

/** Whether an attribute is a `cfg` that holds only under test. */
export function needsTest({ text }: Attribute): boolean {
  const [, all] = /^cfg\(all\((.*)\),?\)$/s.exec(text) ?? [];
  let terms = all?.replace(/"[^"]*"/g, "") ?? "";
  while (/\([^()]*\)/.test(terms)) terms = terms.replace(/\([^()]*\)/g, "_");
  return /^cfg\((test|doctest),?\)$/.test(text) || terms.split(",").includes("test");
}

const isTestAttribute = ({ text }: Attribute): boolean => TEST_ATTRIBUTE.test(text);

/** The trait and the type of an `impl`, from its keyword on, without paths, generics or bounds. */
export function implNames(tokens: Token[]): { trait: string; type: string } {
  const names = [""];
  let angles = 0;
  for (const [at, { text, inner }] of tokens.slice(1, -1).entries()) {
    angles += Number(text === "<") - Number(text === ">" && tokens[at]?.text !== "-");
    if (angles > 0) continue;
    if (text === "where") break;
    if (text === "for") names.push("");
    else if (inner || /^\p{XID_Continue}/u.test(text)) names[names.length - 1] = text;
  }
  return { type: names.pop() ?? "", trait: names[0] ?? "" };
}

class Reader {
  readonly #tokens: Token[];
  /** The macros of this file that expand to tests. */
  readonly #testMacros: Set<string>;
  #at = 0;

  constructor(tokens: Token[], testMacros: Set<string>) {
    this.#tokens = tokens;
    this.#testMacros = testMacros;
  }

  #text(ahead = 0): string {
    return this.#tokens[this.#at + ahead]?.text ?? "";
  }

  #attributes(opening: string[], isDoc: (token: Token) => boolean): Attribute[] {
    const found: Attribute[] = [];
    for (let first = this.#tokens[this.#at]; first; first = this.#tokens[this.#at]) {
      const group = this.#tokens[this.#at + opening.length - 1];
      if (isDoc(first)) found.push({ ...first, isDoc: true });
      else if (group?.inner && opening.every((text, ahead) => this.#text(ahead) === text)) {
        const text = spell(group.inner).replaceAll("r#", "");
        found.push({ text, start: first.start, end: group.end, isDoc: /^doc=/.test(text) });
        this.#at += opening.length - 1;
      } else break;
      this.#at += 1;
    }
    return found;
  }

  /** Moves past an item, and gives its tokens from its keyword on. */
  #fromKeyword(): Token[] | undefined {
    const isConstFunction = (): boolean => this.#text() === "const" && /^(fn|unsafe|async|extern)$/.test(this.#text(1));
    while (QUALIFIER.test(this.#text()) || isConstFunction()) this.#at += 1;
    const from = this.#at;
    const needsSemicolon = ENDS_AT_SEMICOLON.test(this.#text());
    // A block before "," or ">" is a constant among generic arguments.
    const isLast = (): boolean =>
      this.#text() === ";" || (!needsSemicolon && this.#text() === "{" && !/^[,>]$/.test(this.#text(1)));
    for (; this.#text() !== "" && !isLast(); this.#at += 1) {
      // An item that lacks its end must not swallow the test after it.
      const next = this.#text() === "#" && this.#tokens[this.#at + 1]?.inner;
      if (next && /\btest\b/.test(spell(next))) return undefined;
    }
    return this.#text() === "" ? undefined : this.#tokens.slice(from, ++this.#at);
  }

  #item(): Item | undefined {
    const attributes = this.#attributes(["#", "["], isOuterDoc);
    const headStart = this.#tokens[this.#at]?.start ?? 0;
    const tokens = this.#fromKeyword();
    const last = tokens?.at(-1);
    if (!tokens || !last) return undefined;
    const [first = "", ...words] = tokens.map(({ text }) => text);
    const kind = NAMED.test(first) || /^(use|impl|\{|;)$/.test(first) ? first : "macro";
    const own = NAMED.test(kind) ? (words.find((word) => !/^(!|mut)$/.test(word)) ?? "") : "";
    const name = kind === "impl" ? Object.values(implNames(tokens)).join(" ") : own;
    const key = own ? `${kind} ${bare(own)}` : spell(kind === "impl" ? tokens.slice(0, -1) : tokens);

    const holdsItems = /^(mod|impl|trait)$/.test(kind) && last.inner;
    const body = holdsItems ? new Reader(holdsItems, this.#testMacros).body(last.start + 1) : undefined;
    if (holdsItems && !body) return undefined;
    const makesTests = kind.startsWith("macro") && (this.#testMacros.has(first) || DECLARES_TEST.test(spell(tokens)));
    if (makesTests && name) this.#testMacros.add(name);
    const isTest =
      makesTests || attributes.some(isTestAttribute) || [...attributes, ...(body?.attributes ?? [])].some(needsTest);
    return { kind, name, key, attributes, start: attributes[0]?.start ?? headStart, end: last.end, isTest, body };
  }

  body(start: number): Body | undefined {
    const attributes = this.#attributes(["#", "!", "["], isInnerDoc);
    const items: Item[] = [];
    while (this.#text() !== "") {
      const item = this.#item();
      if (!item) return undefined;
      items.push(item);
    }
    return { attributes, items, start, end: this.#tokens.at(-1)?.end ?? start };
  }
}

/** Undefined when the text is not a sequence of items. */
export function parseFile(source: string): Body | undefined {
  const tokens = tokenize(source);
  return tokens && new Reader(tokens, new Set()).body(tokens[0]?.start ?? source.length);
}

/** The folder where the modules that a file declares have their files. */
export function modulesFolder(file: string, isRoot = /(^|\/)(mod|lib|main)\.rs$/.test(file)): string {
  return isRoot ? posix.dirname(file) : file.replace(/\.rs$/, "");
}

/** What a module's `path` attribute names. */
export function pathAttribute({ attributes }: Item): string | undefined {
  return attributes.map(({ text }) => /^path="(.*)"$/.exec(text)?.[1]).find(Boolean);
}
