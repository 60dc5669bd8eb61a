import { InputError, messageOf } from "../base/errors.ts";
import { readUserText } from "../base/text.ts";
import { validate } from "./explain.ts";
import { type Case, CaseSchema } from "./schema.ts";

/** It may quote the file, which may be a hidden one. */
export class BadCase extends InputError {}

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
  return "stdout" in entry || "exit" in entry ? undefined : "the case expects nothing. Add stdout or exit.";
}

/** Reads a file of one JSON case a line. `calls` says whether they go to a function or to a program. */
export function readCases(file: string, label: string, calls: boolean): Case[] {
  const cases = readUserText(file, label, 64)
    .split("\n")
    .flatMap((line, index): Case[] => {
      const refuse = (why: string): InputError => new BadCase(`${label}:${index + 1}: ${why}`);
      if (line.trim() === "") return [];
      let value: unknown;
      try {
        // Files joined end to end have a BOM before a later line.
        value = JSON.parse(line.trim());
      } catch (error) {
        throw refuse(`not JSON (${messageOf(error)}). Write each case as one JSON object on one line.`);
      }
      const result = validate(CaseSchema, value);
      if (!("value" in result)) throw refuse(result.message);
      const why = misfit(result.value, calls);
      if (why) throw refuse(why);
      return [value as Case];
    });
  if (cases.length === 0) throw new InputError(`${label}:1: there are no cases. Write one JSON object on each line.`);
  return cases;
}
