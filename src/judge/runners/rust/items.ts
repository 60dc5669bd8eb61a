// The items of a Rust file, and which of them are tests. Nothing inside a function is looked at.
import { posix } from "node:path";
import { type Attribute, type Declaration, declarationsIn } from "./declarations.ts";
import { bare, spell, type Token, tokenize } from "./tokens.ts";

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

const TEST_ATTRIBUTE = /^(\w*::)*(test|bench|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)(\(|$)/;
const DECLARES_TEST = /#\[(\w*::)*test[\](]/;

/** Whether an attribute is a `cfg` that holds only under test. */
export function needsTest({ text }: Attribute): boolean {
  const [, all] = /^cfg\(all\((.*)\),?\)$/s.exec(text) ?? [];
  let terms = all?.replace(/"[^"]*"/g, "") ?? "";
  while (/\([^()]*\)/.test(terms)) terms = terms.replace(/\([^()]*\)/g, "_");
  return /^cfg\((test|doctest),?\)$/.test(text) || terms.split(",").includes("test");
}

/** `testMacros` gathers the macros of this file that expand to tests. */
function itemOf({ attributes, start, own, name, trait }: Declaration, testMacros: Set<string>): Item | undefined {
  const [first = "", last] = [own[0]?.text, own.at(-1)];
  if (last?.text !== ";" && last?.text !== "{") return undefined;
  const kind = name !== undefined || /^(use|\{|;)$/.test(first) ? first : "macro";
  const key = kind === "impl" ? spell(own.slice(0, -1)) : name ? `${kind} ${bare(name)}` : spell(own);
  const holdsItems = /^(mod|impl|trait)$/.test(kind) && last.inner;
  const body = holdsItems ? bodyOf(holdsItems, last.start + 1, testMacros) : undefined;
  if (holdsItems && !body) return undefined;
  const makesTests = kind.startsWith("macro") && (testMacros.has(first) || DECLARES_TEST.test(spell(own)));
  if (makesTests && name) testMacros.add(name);
  const isMarked = attributes.some(({ text }) => TEST_ATTRIBUTE.test(text));
  const isTest = makesTests || isMarked || [...attributes, ...(body?.attributes ?? [])].some(needsTest);
  return { kind, name: trait ? `${name} ${trait}` : (name ?? ""), key, attributes, start, end: last.end, isTest, body };
}

function bodyOf(tokens: Token[], start: number, testMacros: Set<string>): Body | undefined {
  const { attributes, declarations } = declarationsIn(tokens);
  const items = declarations.flatMap((declaration) => itemOf(declaration, testMacros) ?? []);
  return items.length < declarations.length
    ? undefined
    : { attributes, items, start, end: tokens.at(-1)?.end ?? start };
}

/** Undefined when the text is not a sequence of items. */
export function parseFile(source: string): Body | undefined {
  const tokens = tokenize(source);
  return tokens && bodyOf(tokens, tokens[0]?.start ?? source.length, new Set());
}

/** The folder where the modules that a file declares have their files. */
export function modulesFolder(file: string, isRoot = /(^|\/)(mod|lib|main)\.rs$/.test(file)): string {
  return isRoot ? posix.dirname(file) : file.replace(/\.rs$/, "");
}

/** What a module's `path` attribute names. */
export function pathAttribute({ attributes }: Item): string | undefined {
  return attributes.map(({ text }) => /^path="(.*)"$/.exec(text)?.[1]).find(Boolean);
}
