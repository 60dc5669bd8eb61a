// A test may take its name from the product, as in `t.Run(colour.String())`, so that fixing the defect renames it.
import { escapeRegExp } from "../../base/text.ts";
import type { Baseline } from "../../contract/contract.ts";
import { fileOf, isFileId, NAME_SEPARATOR } from "../inventory/ids.ts";
import { isRustDoctest } from "./doctests.ts";
import { type Files, isNamedAsTest } from "./frozen-sources.ts";
import type { Reach } from "./own-scripts.ts";

/** A short name, such as "0", is in most files by chance, so it counts only in quotes. */
function isWrittenIn(source: string, name: string): boolean {
  // Go spells a space as "_", and a quote in a name may be escaped.
  const spelt = escapeRegExp(name).replace(/[ _]/g, "[ _]").replace(/["'`]/g, "\\\\?$&");
  return new RegExp(name.length > 3 ? `(?<!\\w)${spelt}(?!\\w)` : `["'\`]${spelt}["'\`]`).test(source);
}

/** The start of an id, up to its first name that no frozen test file holds. Undefined when they hold them all. */
function stemOf(id: string, sources: string[]): string | undefined {
  const isWritten = (name: string): boolean => sources.some((source) => isWrittenIn(source, name));
  if (fileOf(id).endsWith(".py")) {
    const [, stem, parameters = ""] = /^(.*? > [^[]*\[)(.*)\]$/s.exec(id) ?? [];
    return stem && !isWritten(parameters) ? stem : undefined;
  }
  const names = id.split(NAME_SEPARATOR);
  const at = names.findIndex((name, index) => index > 0 && !/^\[.*\]$/.test(name) && !isWritten(name));
  return at < 0 ? undefined : names.slice(0, at).join(NAME_SEPARATOR) + NAME_SEPARATOR;
}

/** The tests with computed names, in groups by what is written of their ids. Only a group with a failure is given. */
export async function renamableIn(
  inventory: Baseline["roll"],
  reach: Reach,
  files: Files,
): Promise<Baseline["renamable"]> {
  const tests = inventory.filter(([id]) => !isFileId(id) && !isRustDoctest(id) && !fileOf(id).endsWith(".rs"));
  const groups: NonNullable<Baseline["renamable"]> = [];
  const textsOf = (paths: string[]): Promise<string[]> =>
    Promise.all(paths.map(async (path) => (await files.text(path)) ?? ""));
  let everywhere: Promise<string[]> | undefined;
  for (const file of new Set(tests.filter(([, status]) => status === "fail").map(([id]) => fileOf(id)))) {
    // A report may name no file, and then any of the tests' could hold the name.
    if (!files.paths.has(file)) everywhere ??= textsOf([...[...files.paths].filter(isNamedAsTest), ...reach.files]);
    const sources = await (files.paths.has(file) || !everywhere ? textsOf([file]) : everywhere);
    const own = tests
      .filter(([id]) => fileOf(id) === file)
      .map(([id, status]) => ({ id, status, stem: stemOf(id, sources) }));
    for (const stem of new Set(own.filter(({ status }) => status === "fail").map((test) => test.stem))) {
      if (stem) groups.push({ stem, ids: own.filter((test) => test.stem === stem).map(({ id }) => id) });
    }
  }
  return groups.length > 0 ? groups : undefined;
}
