// A YAML file that a person wrote, read so that every error has its line.

import { isMap, isNode, isScalar, isSeq, LineCounter } from "yaml";
import type * as z from "zod";
import { InputError } from "../base/errors.ts";
import { readUserText } from "../base/text.ts";
import { type Path, validate } from "./explain.ts";
import { parseYaml, YamlError } from "./parse-yaml.ts";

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

export function readYamlFile(file: string, label: string): YamlFile {
  const lines = new LineCounter();
  const at = (offset: number): string => `${label}:${lines.linePos(offset).line}`;
  let parsed: ReturnType<typeof parseYaml>;
  try {
    parsed = parseYaml(readUserText(file, label, 1), lines);
  } catch (error) {
    throw error instanceof YamlError ? new InputError(`${at(error.offset)}: ${error.message}`) : error;
  }
  const { document, data } = parsed;
  const where = (...path: Path): string => at(offsetOf(document.contents, path) ?? 0);

  function read<T>(schema: z.ZodType<T>, value: unknown, ...path: Path): T {
    const result = validate(schema, value);
    if ("value" in result) return result.value;
    throw new InputError(`${where(...path, ...result.path)}: ${result.message}`);
  }

  return { data, where, read };
}
