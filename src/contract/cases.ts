import { InputError, messageOf } from "../base/errors.ts";
import { isTooDeep, TOO_DEEP } from "../base/nesting.ts";
import { oneLine, readUserText } from "../base/text.ts";
import { validate } from "./explain.ts";
import { type Case, CaseSchema } from "./schema.ts";

/** It may quote the file, which may be a hidden one. */
export class BadCase extends InputError {}

const MAX_MEGABYTES = 64;
const MAX_CASES = 100_000;
/** Linux passes a program no single argument over 128 KB. */
const MAX_ARGS_BYTES = 100_000;

/** A number that JSON.parse would change. A rounded answer lets a wrong one pass, and a rounded input fails a right one. */
function roundedNumberIn(json: string): string | undefined {
  if (!/\d{16}|\d[eE]\+?\d{3}/.test(json)) return undefined;
  const outsideText = json.replace(/\\./g, "").replace(/"[^"]*"/g, "");
  const isRounded = (number: string): boolean =>
    /^-?\d+$/.test(number) ? !Number.isSafeInteger(Number(number)) : !Number.isFinite(Number(number));
  return outsideText.match(/-?\d[\d.eE+-]*/g)?.find(isRounded);
}

function misfit(entry: Case, calls: boolean): string | undefined {
  if (calls) {
    const stray = (["stdin", "stdout", "exit"] as const).find((key) => key in entry);
    if (stray) return `${stray} belongs to a check with program, and this one has call. Use args and returns.`;
    return "returns" in entry ? undefined : "the case expects nothing. Add returns.";
  }
  if ("returns" in entry) return "returns belongs to a check with call, and this one has program. Use stdout or exit.";
  if (entry.args?.some((arg) => typeof arg === "object" || String(arg).includes("\0"))) {
    return "a program's args must be text or numbers. Put JSON in quotes, or send it as stdin.";
  }
  if (Buffer.byteLength(entry.args?.join(" ") ?? "") > MAX_ARGS_BYTES)
    return `args are longer than the limit of ${MAX_ARGS_BYTES} bytes. Send that much as stdin.`;
  return "stdout" in entry || "exit" in entry ? undefined : "the case expects nothing. Add stdout or exit.";
}

function parseCase(line: string, calls: boolean, refuse: (why: string) => BadCase): Case {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch (error) {
    throw refuse(`not JSON (${messageOf(error)}). Write each case as one JSON object on one line.`);
  }
  if (isTooDeep(value)) throw refuse(`this is ${TOO_DEEP}. Flatten it, or give it as text.`);
  const rounded = roundedNumberIn(line);
  if (rounded) {
    throw refuse(
      `${oneLine(rounded, 40)} is too large to be read exactly. Give it as text, in quotes; or, if about that much will do, as in 1.5e20.`,
    );
  }
  const result = validate(CaseSchema, value);
  const why = "value" in result ? misfit(result.value, calls) : result.message;
  if (why) throw refuse(why);
  return value as Case;
}

/** Reads a file of one JSON case a line. `calls` says whether they go to a function or to a program. */
export function readCases(file: string, label: string, calls: boolean): Case[] {
  // Trimming also drops the BOM that files joined end to end have before a later line.
  const lines = readUserText(file, label, MAX_MEGABYTES)
    .split("\n")
    .map((line) => line.trim());
  const total = lines.filter(Boolean).length;
  if (total === 0) throw new InputError(`${label}:1: there are no cases. Write one JSON object on each line.`);
  if (total > MAX_CASES) throw new InputError(`${label} has more cases than the limit of ${MAX_CASES}. Keep fewer.`);
  return lines.flatMap((line, index) =>
    line ? [parseCase(line, calls, (why) => new BadCase(`${label}:${index + 1}: ${why}`))] : [],
  );
}
