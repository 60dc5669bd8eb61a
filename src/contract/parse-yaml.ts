// The one way in which YAML is parsed, in time and memory that grow with the text alone.
import { Composer, type CST, type Document, isScalar, Lexer, type LineCounter, Parser, visit } from "yaml";
import { messageOf } from "../base/errors.ts";
import { isTooDeep, MAX_NESTING, TOO_DEEP } from "../base/nesting.ts";

/** The message has the cause and the fix. `offset` is into the text. */
export class YamlError extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

const MAX_ALIASES = 1000;
const DEEP = `this is ${TOO_DEEP}, or holds an alias of itself. Flatten it.`;
const ALIASES = "the aliases stand for too much. Write the values out.";
const QUOTING =
  "Fix the YAML: text that holds a colon or ' #', or starts with * or another sign, needs quotes, or >- before it.";

/** What text picks up on its way from a web page or a chat, which the parser's own message does not name. */
const PASTED: [RegExp, string][] = [
  [/^```/m, "this is a Markdown fence, which is not YAML. Remove the ``` lines."],
  [/\u00a0(?<=^[ -]*(\w+:)?.)/m, "this is a no-break space. Put a plain space in its place."],
];

function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Beside the collections, the stack has the document and the value being read.
    if (parser.stack.length > MAX_NESTING + 2) throw new YamlError(DEEP, parser.offset);
  }
  yield* parser.end();
}

/** The library compares each key with every other, and searches the whole document for each alias. */
function checkKeysAndAliases(document: Document): void {
  let aliases = 0;
  visit(document, {
    Alias(_role, { range }) {
      if (++aliases > MAX_ALIASES) throw new YamlError(ALIASES, range?.[0] ?? 0);
    },
    Map(_role, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) throw new YamlError("Map keys must be unique. Keep one of them.", key.range?.[0] ?? 0);
        seen.add(key.value);
      }
    },
  });
}

/** YAML may take a no-break space for part of a key, which would then pass as an unknown one. */
function hasPastedKey(document: Document): boolean {
  let found = false;
  visit(document, {
    Scalar(role, { value }) {
      found ||= role === "key" && /(^|:)\u00a0/.test(String(value));
    },
  });
  return found;
}

function dataOf(document: Document, text: string): unknown {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    const alias = /^Unresolved alias.*: (\S+)$/.exec(messageOf(error))?.[1];
    const isBomb = error instanceof RangeError || messageOf(error).startsWith("Excessive alias");
    const offset = Math.max(text.indexOf(`*${alias ?? ""}`), 0);
    throw new YamlError(isBomb ? ALIASES : `${messageOf(error)}. ${QUOTING}`, offset);
  }
}

type Parsed = { document: Document; data: unknown };

function parse(text: string, lines: LineCounter): Parsed {
  const composer = new Composer({ merge: true, uniqueKeys: false });
  const [first, second] = composer.compose(tokensOf(text, lines), true, text.length);
  const document = first as Document.Parsed;
  // Text that starts with "!" reads as a tag, which is only a warning but would reverse a match's meaning.
  const [error] = [...document.errors, ...document.warnings];
  const fix = error?.code === "TAB_AS_INDENT" ? "Indent with spaces." : QUOTING;
  if (error) throw new YamlError(`${error.message}. ${fix}`, error.pos[0]);
  if (second) throw new YamlError("a second document begins here. Remove the --- line.", second.range[0]);
  checkKeysAndAliases(document);
  const data = dataOf(document, text);
  if (isTooDeep(data)) throw new YamlError(DEEP, Math.max(text.indexOf("*"), 0));
  return { document, data };
}

/** Throws a `YamlError`. Either way, `lines` learns where the lines begin. An empty text gives `{}`. */
export function parseYaml(text: string, lines: LineCounter): Parsed {
  const [sign, cause] = PASTED.find(([pattern]) => pattern.test(text)) ?? [];
  if (!sign || !cause) return parse(text, lines);
  try {
    const parsed = parse(text, lines);
    if (typeof parsed.data !== "string" && !hasPastedKey(parsed.document)) return parsed;
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
  }
  throw new YamlError(cause, text.search(sign));
}
