import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import * as z from "zod";
import { InputError, messageOf } from "../base/errors.ts";
import { isRecord, readUserText } from "../base/text.ts";
import { KINDS } from "./contract.ts";
import { type Path, suggest, validate } from "./explain.ts";
import { CHECK_SCHEMAS, type CheckSpec, type ContractFile, ContractFileSchema } from "./schema.ts";

/** A contract file, and "file:line" for any place in it. */
export type ParsedFile = { contract: ContractFile; where(...path: Path): string };

const CHECK_KEYS = [...new Set(Object.values(CHECK_SCHEMAS).flatMap(({ shape }) => Object.keys(shape)))];

// Checks are read one by one, once their kind is known: an error from a union of all kinds would say nothing.
const Outline = ContractFileSchema.extend({ checks: z.array(z.unknown()).optional() });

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

export function readContractFile(file: string, label: string): ParsedFile {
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

  function readCheck(check: unknown, index: number): CheckSpec {
    const keys = isRecord(check) ? Object.keys(check) : [];
    const [kind, second] = KINDS.filter((name) => keys.includes(name));
    if (kind && !second) return read<CheckSpec>(CHECK_SCHEMAS[kind], check, "checks", index);
    const unknown = keys.find((key) => !CHECK_KEYS.includes(key));
    if (unknown) {
      throw new InputError(
        `${where("checks", index, unknown)}: unknown key "${unknown}". ${suggest(unknown, CHECK_KEYS)}`,
      );
    }
    const example = "as in { name: unit, tests: npm test }";
    throw new InputError(`${where("checks", index)}: a check needs exactly one of ${KINDS.join(", ")}, ${example}.`);
  }

  const outline = read(Outline, data);
  return { contract: { ...outline, checks: outline.checks?.map(readCheck) }, where };
}
