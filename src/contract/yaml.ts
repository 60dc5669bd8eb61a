// A YAML file that a person wrote, read so that every error has its line.
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import type * as z from "zod";
import { InputError, messageOf } from "../base/errors.ts";
import { readUserText } from "../base/text.ts";
import { type Path, validate } from "./explain.ts";

export type YamlFile = {
  data: unknown;
  /** "file:line" for a place in it. */
  where(...path: Path): string;
  /** `value`, which is at `path`, as the schema reads it. */
  read<T>(schema: z.ZodType<T>, value: unknown, ...path: Path): T;
};

function offsetOf(node: unknown, [key, ...rest]: Path): number | undefined {
  if (isMap(node) && key !== undefined) {
    const pair = node.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
    if (pair) return (rest.length > 0 ? offsetOf(pair.value, rest) : undefined) ?? offsetOf(pair.key, []);
  }
  const item = isSeq(node) && typeof key === "number" ? offsetOf(node.items[key], rest) : undefined;
  return item ?? (isNode(node) ? node.range?.[0] : undefined);
}

const YAML_MENDS: Record<string, string> = {
  DUPLICATE_KEY: "Keep one of them.",
  TAB_AS_INDENT: "Indent with spaces.",
  MULTIPLE_DOCS: "Remove the --- line.",
};

export function readYamlFile(file: string, label: string): YamlFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(readUserText(file, label, 1), { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => `${label}:${lineCounter.linePos(offset).line}`;
  const where = (...path: Path): string => at(offsetOf(document.contents, path) ?? 0);
  const [error] = [...document.errors, ...document.warnings];
  const quoting = "Mend the YAML: text that holds a colon, or starts with * or another sign, needs quotes.";
  if (error) throw new InputError(`${at(error.pos[0])}: ${error.message}. ${YAML_MENDS[error.code] ?? quoting}`);
  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (cause) {
    const alias = /: (\S+)$/.exec(messageOf(cause))?.[1];
    const offset = readUserText(file, label, 1).indexOf(`*${alias}`);
    throw new InputError(`${at(Math.max(offset, 0))}: ${messageOf(cause)}. ${quoting}`);
  }

  function read<T>(schema: z.ZodType<T>, value: unknown, ...path: Path): T {
    const result = validate(schema, value);
    if ("value" in result) return result.value;
    throw new InputError(`${where(...path, ...result.path)}: ${result.message}`);
  }

  return { data, where, read };
}
