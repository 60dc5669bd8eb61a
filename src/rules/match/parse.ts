// The part of Go's expr language that rules use, with its precedences.
import { MatchError } from "./code.ts";
import { type Token, tokensOf } from "./tokens.ts";

export type Syntax = { at: number } & (
  | { type: "value"; value: string | number | boolean | null }
  | { type: "name"; name: string }
  | { type: "element" }
  | { type: "list"; items: Syntax[] }
  | { type: "member"; of: Syntax; key: Syntax; optional: boolean }
  | { type: "slice"; of: Syntax; from: Syntax; to: Syntax }
  | { type: "if"; test: Syntax; yes: Syntax; no: Syntax }
  | { type: "operator" | "call"; name: string; args: Syntax[] }
);

const MAX_DEPTH = 64;
const NEGATABLE = ["in", "matches", "contains", "startsWith", "endsWith"];
const ALIASES = new Map(Object.entries({ "||": "or", "&&": "and", "!": "not" }));
const CONSTANTS = new Map(Object.entries({ true: true, false: false, nil: null }));
const POWER = { not: 50, negative: 90, comparison: 20 };
const INFIX_POWER = new Map([
  ...Object.entries({ or: 10, and: 15, "+": 30, "-": 30, "*": 60, "/": 60, "%": 60, "??": 500 }),
  ...["==", "!=", "<", ">", "<=", ">=", ...NEGATABLE].map((name) => [name, POWER.comparison] as const),
]);

const value = (given: string | number | boolean | null, at: number): Syntax => ({ type: "value", value: given, at });
const operator = (name: string, at: number, ...args: Syntax[]): Syntax => ({ type: "operator", name, args, at });

class Parser {
  readonly #tokens: Token[];
  readonly #end: Token;
  #position = 0;
  #depth = 0;

  constructor(source: string) {
    this.#tokens = tokensOf(source);
    this.#end = { kind: "end", text: "", at: source.trimEnd().length };
  }

  get #token(): Token {
    return this.#tokens[this.#position] ?? this.#end;
  }

  /** The operator or sign that comes next, by its one name. */
  #sign(ahead = 0): string {
    const { kind, text } = this.#tokens[this.#position + ahead] ?? this.#end;
    return kind === "sign" || kind === "name" ? (ALIASES.get(text) ?? text) : "";
  }

  #take(sign: string): boolean {
    const found = this.#sign() === sign;
    if (found) this.#position++;
    return found;
  }

  #fail(wanted: string): never {
    const { kind, text, at } = this.#token;
    const found =
      kind === "end" ? "the match ends" : kind === "string" ? "found a string" : `found "${text.slice(0, 40)}"`;
    throw new MatchError(`expected ${wanted}, but ${found}.`, at);
  }

  #expect(sign: string): void {
    if (!this.#take(sign)) this.#fail(`"${sign}"`);
  }

  whole(): Syntax {
    const syntax = this.#expression();
    return this.#token.kind === "end" ? syntax : this.#fail("an operator such as and, or, ==");
  }

  #expression(): Syntax {
    let left = this.#infix(0);
    while (this.#take("|")) {
      const { at } = this.#token;
      const name = this.#name("a function");
      this.#expect("(");
      left = { type: "call", name, args: [left, ...this.#items(")")], at };
    }
    const { at } = this.#token;
    if (!this.#take("?")) return left;
    const yes = this.#expression();
    this.#expect(":");
    return { type: "if", test: left, yes, no: this.#expression(), at };
  }

  #infix(least: number): Syntax {
    if (++this.#depth > MAX_DEPTH)
      throw new MatchError(`the match is nested too deeply, at over ${MAX_DEPTH} levels. Simplify it.`, this.#token.at);
    let left = this.#prefixed();
    for (;;) {
      const { at } = this.#token;
      const negated = this.#sign() === "not" && NEGATABLE.includes(this.#sign(1));
      const name = this.#sign(negated ? 1 : 0);
      const power = INFIX_POWER.get(name);
      if (power === undefined || power < least) break;
      this.#position += negated ? 2 : 1;
      left = operator(name, at, left, this.#infix(power + 1));
      if (negated) left = operator("not", at, left);
    }
    this.#depth--;
    return left;
  }

  #prefixed(): Syntax {
    const { at } = this.#token;
    if (this.#take("not")) return operator("not", at, this.#infix(POWER.not));
    if (this.#take("-")) return operator("-", at, value(0, at), this.#infix(POWER.negative));
    return this.#members(this.#primary());
  }

  #name(wanted: string): string {
    const { kind, text } = this.#token;
    if (kind !== "name") this.#fail(wanted);
    this.#position++;
    return text;
  }

  #items(closer: string): Syntax[] {
    const items: Syntax[] = [];
    while (!this.#take(closer)) {
      items.push(this.#expression());
      if (!this.#take(",") && this.#sign() !== closer) this.#fail(`"," or "${closer}"`);
    }
    return items;
  }

  #primary(): Syntax {
    const { kind, text, at } = this.#token;
    if (kind === "string" || kind === "number") {
      this.#position++;
      return value(kind === "string" ? text : Math.min(Number(text.replaceAll("_", "")), Number.MAX_VALUE), at);
    }
    if (this.#take("#") || this.#sign() === ".") return { type: "element", at };
    if (this.#take("[")) return { type: "list", items: this.#items("]"), at };
    // Braces may go round a predicate.
    if (this.#take("(") || this.#take("{")) {
      const inner = this.#expression();
      this.#expect(text === "(" ? ")" : "}");
      return inner;
    }
    if (INFIX_POWER.has(this.#sign())) this.#fail("a value");
    const name = this.#name("a value");
    const constant = CONSTANTS.get(name);
    if (constant !== undefined) return value(constant, at);
    return this.#take("(") ? { type: "call", name, args: this.#items(")"), at } : { type: "name", name, at };
  }

  #members(start: Syntax): Syntax {
    // After one `?.`, the rest of the chain gives nil too.
    for (let [of, optional] = [start, false]; ; ) {
      const sign = this.#sign();
      if (![".", "?.", "["].includes(sign)) return of;
      this.#position++;
      optional ||= sign === "?.";
      const bracket = sign === "[" || (sign === "?." && this.#take("["));
      const { at } = this.#token;
      if (bracket) of = this.#index(of, optional);
      else of = { type: "member", of, key: value(this.#name("the name of a field"), at), optional, at };
    }
  }

  #index(of: Syntax, optional: boolean): Syntax {
    const { at } = this.#token;
    const key = this.#sign() === ":" ? value(0, at) : this.#expression();
    const sliced = this.#take(":");
    const to = sliced && this.#sign() !== "]" ? this.#expression() : value(Number.MAX_SAFE_INTEGER, at);
    this.#expect("]");
    return sliced ? { type: "slice", of, from: key, to, at } : { type: "member", of, key, optional, at };
  }
}

export function parseMatch(source: string): Syntax {
  return new Parser(source).whole();
}
