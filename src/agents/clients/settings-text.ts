// A client's JSON settings, edited as text so that the user's comments, order and layout stay.
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { InputError } from "../../base/errors.ts";
import { isTooDeep, TOO_DEEP } from "../../base/nesting.ts";
import type { Fields } from "./json.ts";

/** JSON, with any comments. `label` names the file in errors. */
export function parseSettings(source: string, label: string): unknown {
  const errors: ParseError[] = [];
  const tooDeep = new InputError(`${label}:1: the settings are ${TOO_DEEP}. Flatten them first.`);
  let settings: unknown;
  try {
    settings = parse(source, errors, { allowEmptyContent: true }) ?? {};
  } catch (error) {
    throw error instanceof RangeError ? tooDeep : error;
  }
  const [error] = errors;
  if (error) {
    const line = source.slice(0, error.offset).split("\n").length;
    const cause = printParseErrorCode(error.error).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
    throw new InputError(
      `${label}:${line}: this is not valid JSON (${cause.toLowerCase()}). Fix it first: look at the commas and quotes.`,
    );
  }
  if (isTooDeep(settings)) throw tooDeep;
  return settings;
}

export class SettingsText {
  source: string;
  readonly #layout: { insertSpaces: boolean; tabSize: number; eol: string };

  constructor(source: string) {
    const indent = /^[ \t]+(?=")/m.exec(source)?.[0] ?? "  ";
    this.source = source.trim() === "" ? "{}\n" : source;
    this.#layout = {
      insertSpaces: indent[0] === " ",
      tabSize: indent.length,
      eol: source.includes("\r\n") ? "\r\n" : "\n",
    };
  }

  /** The text, or undefined when nothing is left in it. */
  get remains(): string | undefined {
    return /^\s*\{\s*\}\s*$/.test(this.source) ? undefined : this.source;
  }

  get(path: JSONPath): unknown {
    return path.reduce<unknown>((value, key) => (value as Fields | undefined)?.[key], parse(this.source));
  }

  set(path: JSONPath, value: unknown): void {
    this.source = applyEdits(this.source, modify(this.source, path, value, { formattingOptions: this.#layout }));
  }

  /** Also removes each list or object that this leaves empty. */
  remove(path: JSONPath): void {
    const parent = path.slice(0, -1);
    if (parent.length > 0 && Object.keys(this.get(parent) ?? {}).length === 1) this.remove(parent);
    else this.set(path, undefined);
  }
}
