// The one way in which YAML is parsed, in time and memory that grow with the text alone.
import { Composer, type CST, type Document, isScalar, Lexer, type LineCounter, Parser, visit } from "yaml";
import { InputError, messageOf } from "../base/errors.ts";
import { isTooDeep, MAX_NESTING, TOO_DEEP } from "../base/nesting.ts";

/** `errorAt` makes the error for a message, which has the cause and the fix, and an offset into `text`. */
type Source = { text: string; lines: LineCounter; errorAt(message: string, offset: number): InputError };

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

function* tokensOf({ text, lines, errorAt }: Source): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Beside the collections, the stack has the document and the value being read.
    if (parser.stack.length > MAX_NESTING + 2) throw errorAt(DEEP, parser.offset);
  }
  yield* parser.end();
}

/** The library compares each key with every other, and searches the whole document for each alias. */
function checkKeysAndAliases(document: Document, { errorAt }: Source): void {
  let aliases = 0;
  visit(document, {
    Alias(_role, { range }) {
      if (++aliases > MAX_ALIASES) throw errorAt(ALIASES, range?.[0] ?? 0);
    },
    Map(_role, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) throw errorAt("Map keys must be unique. Keep one of them.", key.range?.[0] ?? 0);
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

function dataOf(document: Document, { text, errorAt }: Source): unknown {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    const alias = /^Unresolved alias.*: (\S+)$/.exec(messageOf(error))?.[1];
    const isBomb = error instanceof RangeError || messageOf(error).startsWith("Excessive alias");
    const offset = Math.max(text.indexOf(`*${alias ?? ""}`), 0);
    throw errorAt(isBomb ? ALIASES : `${messageOf(error)}. ${QUOTING}`, offset);
  }
}

type Parsed = { document: Document; data: unknown };

function parse(source: Source): Parsed {
  const { text, errorAt } = source;
  const composer = new Composer({ merge: true, uniqueKeys: false });
  const [first, second] = composer.compose(tokensOf(source), true, text.length);
  const document = first as Document.Parsed;
  // Text that starts with "!" reads as a tag, which is only a warning but would reverse a match's meaning.
  const [error] = [...document.errors, ...document.warnings];
  const fix = error?.code === "TAB_AS_INDENT" ? "Indent with spaces." : QUOTING;
  if (error) throw errorAt(`${error.message}. ${fix}`, error.pos[0]);
  if (second) throw errorAt("a second document begins here. Remove the --- line.", second.range[0]);
  checkKeysAndAliases(document, source);
  const data = dataOf(document, source);
  if (isTooDeep(data)) throw errorAt(DEEP, Math.max(text.indexOf("*"), 0));
  return { document, data };
}

/** Throws an `InputError`. Either way, `lines` learns where the lines begin. An empty text gives `{}`. */
export function parseYaml(source: Source): Parsed {
  const [sign, cause] = PASTED.find(([pattern]) => pattern.test(source.text)) ?? [];
  if (!sign || !cause) return parse(source);
  try {
    const parsed = parse(source);
    if (typeof parsed.data !== "string" && !hasPastedKey(parsed.document)) return parsed;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  throw source.errorAt(cause, source.text.search(sign));
}
