import { readFileSync } from "node:fs";
import { InputError } from "../base/errors.ts";
import { isRecord, parseJson } from "../base/text.ts";

/** A tool's arguments, as they are given on the command line. "-" reads them from stdin. */
export function toolInput(json = "{}"): object {
  const input = parseJson(json === "-" ? readFileSync(0, "utf8") : json);
  if (isRecord(input)) return input;
  throw new InputError(`A tool's arguments are one JSON object, such as '{"id": "A-1"}'. Mind your shell's quoting.`);
}
