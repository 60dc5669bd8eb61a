import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { oneLine } from "../base/text.ts";

export type Path = readonly PropertyKey[];
export type Problem = { path: Path; message: string };

/** "Did you mean…" when one of `known` is near; otherwise the whole list. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return "There are none.";
  const lower = known.map((key) => key.toLowerCase());
  const wanted = word.toLowerCase().slice(0, 100);
  const longer = wanted.length >= 3 ? lower.find((key) => key.includes(wanted)) : undefined;
  const nearest = closest(wanted, lower);
  const match = distance(wanted, nearest) <= Math.max(2, wanted.length / 3) ? nearest : longer;
  return match ? `Did you mean "${known[lower.indexOf(match)]}"?` : `Use one of: ${known.join(", ")}.`;
}

function schemaAt(schema: unknown, path: Path): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodPrefault) return schemaAt(schema.unwrap(), path);
  const [key, ...rest] = path;
  if (key === undefined) return schema;
  if (schema instanceof z.ZodArray) return schemaAt(schema.element, rest);
  return schema instanceof z.ZodObject ? schemaAt(schema.shape[String(key)], rest) : undefined;
}

const TYPE_WORDS: Record<string, string> = {
  string: "text (put it in quotes)",
  number: "a positive number",
  int: "a positive whole number",
  boolean: "true or false",
  array: "a list, such as [a, b]",
  object: "a set of keys and values",
};

function requirement(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`;
    case "too_small":
      if (issue.origin === "array") return "must have at least one entry";
      return issue.inclusive ? `must be at least ${issue.minimum}` : "must be a positive number";
    case "too_big":
      if (issue.origin === "array") return `must have at most ${issue.maximum} entries`;
      return `must be at most ${issue.maximum}${issue.origin === "string" ? " characters long" : ""}`;
    case "invalid_value":
      return `must be ${issue.values.length > 2 ? `one of ${issue.values.join(", ")}` : issue.values.join(" or ")}`;
    case "invalid_union":
      return issue.path.includes("fill") ? "must be text or a number" : "must be like { NAME: value } or [NAME]";
    case "invalid_key":
      return "must be like { NAME: value } or [NAME]";
    default:
      return issue.message;
  }
}

/** The value as `schema` reads it, or the first thing wrong with it in plain words. */
export function validate<T>(schema: z.ZodType<T>, value: unknown): { value: T } | Problem {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return { value: result.data };
  const { issues } = result.error;
  // A misspelt key is the cause of the missing one.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  if (issue.code === "unrecognized_keys") {
    const [key = ""] = issue.keys;
    const owner = schemaAt(schema, issue.path);
    const known = owner instanceof z.ZodObject ? Object.keys(owner.shape).filter((name) => name !== "$schema") : [];
    return { path: [...issue.path, key], message: `unknown key "${oneLine(key, 60)}". ${suggest(key, known)}` };
  }
  const key = issue.path.findLast((part) => typeof part === "string") ?? "this";
  if (issue.input === undefined) return { path: issue.path, message: `${key} is missing. Add it.` };
  const given =
    issue.input === null ? "empty" : typeof issue.input === "number" ? issue.input : JSON.stringify(issue.input);
  return { path: issue.path, message: `${key} ${requirement(issue)}, but is ${oneLine(String(given), 60)}.` };
}
