// One YAML file of rules, and the faults found in it, each with its line and column.

import { distance } from "fastest-levenshtein";
import { isMap, isNode, isScalar, isSeq, LineCounter, type Node } from "yaml";
import * as z from "zod";
import { messageOf } from "../../base/errors.ts";
import { isRecord, oneLine, readUserText } from "../../base/text.ts";
import { type Path, validate } from "../../contract/explain.ts";
import { parseYaml, YamlError } from "../../contract/parse-yaml.ts";

const MAX_ENTRIES = 1000;

/** The node at `path`, or the nearest above it. With `key`, the last name itself and not its value. */
function nodeAt(node: unknown, [step, ...rest]: Path, key: boolean): Node | undefined {
  const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === step) : undefined;
  const inner = pair ? (key && rest.length === 0 ? pair.key : pair.value) : isSeq(node) && node.items[Number(step)];
  return (step === undefined ? undefined : nodeAt(inner, rest, key)) ?? (isNode(node) ? node : undefined);
}

export class YamlFile {
  /** These stop a rule from loading. */
  readonly faults: string[] = [];
  /** These do not. */
  readonly warnings: string[] = [];
  /** Undefined when the file cannot be read at all. */
  readonly data: Record<string, unknown> | undefined;
  readonly #label: string;
  readonly #lines = new LineCounter();
  #text = "";
  #root: unknown;

  constructor(file: string, label: string) {
    this.#label = label;
    try {
      this.#text = readUserText(file, label, 1);
    } catch (error) {
      this.faults.push(messageOf(error));
      return;
    }
    this.data = this.#parse();
  }

  #parse(): Record<string, unknown> | undefined {
    try {
      const { document, data } = parseYaml(this.#text, this.#lines);
      this.#root = document.contents;
      if (isRecord(data)) return data;
      throw new YamlError("the file must hold keys and values. See docs/rules.md.", 0);
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      this.faults.push(`${this.#place(error.offset)}: ${error.message}`);
      return undefined;
    }
  }

  #place(offset: number): string {
    const { line, col } = this.#lines.linePos(offset);
    return `${this.#label}:${Math.max(line, 1)}:${col}`;
  }

  /** "file:line:column: message", for the key or item at `path`. */
  at(path: Path, message: string): string {
    return `${this.#place(nodeAt(this.#root, path, true)?.range?.[0] ?? 0)}: ${message}`;
  }

  /** The same for a place inside the text at `path`, with the line and a pointer under it. */
  within(path: Path, index: number, message: string): string {
    const node = nodeAt(this.#root, path, false);
    if (!isScalar(node) || !node.range) return this.at(path, message);
    const [start, end] = node.range;
    let offset = node.type?.startsWith("BLOCK")
      ? this.#text.indexOf("\n", start)
      : start + Number(node.type !== "PLAIN");
    // Quoting and folding only add characters and change white space, so the rest is found in order.
    const value = String(node.value);
    for (const character of value.slice(0, index + 1).replace(/\s/g, "")) {
      const found = this.#text.indexOf(character, offset);
      if (found >= 0 && found < end) offset = found + character.length;
    }
    if (value.slice(index).trim()) offset--;
    const lineStart = this.#text.lastIndexOf("\n", offset - 1) + 1;
    const from = Math.max(lineStart, offset - 80);
    const [line] = this.#text.slice(from, offset + 40).split("\n");
    return `${this.#place(offset)}: ${message}\n  ${line}\n  ${" ".repeat(offset - from)}^`;
  }

  fault(path: Path, message: string): undefined {
    this.faults.push(this.at(path, message));
    return undefined;
  }

  /** `value`, which is at `path`, as `schema` reads it. Otherwise a fault is noted. */
  read<T>(schema: z.ZodType<T>, value: unknown, path: Path): T | undefined {
    const result = validate(schema, value);
    if ("value" in result) return result.value;
    const name = path.findLast((part) => typeof part === "string") ?? "this";
    return this.fault([...path, ...result.path], result.message.replace(/^this /, `${name} `));
  }

  /** The list under `key`, which may be left out. It is empty if a fault was noted. */
  list<T>(item: z.ZodType<T>, key: string): T[] {
    const value = this.data?.[key] ?? [];
    if (Array.isArray(value) && value.length > MAX_ENTRIES)
      return this.fault([key], `${key} has more than ${MAX_ENTRIES} entries. Shorten it.`) ?? [];
    return this.read(z.array(item), value, [key]) ?? [];
  }

  /** The format lets unknown keys pass. One that is nearly a known key is a slip, and worth a word. */
  warnOfSlips(value: unknown, known: string[], path: Path): void {
    const keys = isRecord(value) ? Object.keys(value) : [];
    for (const key of keys.filter((name) => !known.includes(name))) {
      const near = (name: string): boolean =>
        distance(name, key.slice(0, 40).toLowerCase()) <= (name.length > 4 ? 2 : 1);
      const meant = known.find((name) => near(name) && !keys.includes(name));
      if (meant)
        this.warnings.push(this.at([...path, key], `"${oneLine(key, 40)}" is ignored. Did you mean "${meant}"?`));
    }
  }
}
