// The product's JavaScript, where no folder's name gives it away: what a package offers, and what tests import.
import { posix } from "node:path";
import { isTooDeep } from "../../base/nesting.ts";
import { readPackage, targetsOf } from "../../contract/manifests.ts";
import { importsIn } from "../syntax/imports.ts";
import type { Files } from "./frozen-sources.ts";

const EXTENSIONS = ["", ".json", ".js", ".cjs", ".mjs", ".ts", ".mts", "/index.js", "/index.ts"];

/** The paths that a file imports from its own project, as written. */
export async function relativeImports(path: string, text: string): Promise<string[]> {
  const imports = path.endsWith(".py") ? [] : await importsIn(path, text);
  return imports.map(({ module }) => module).filter((module) => /^\.\.?(\/|$)/.test(module));
}

/** The files in or below its own folder that a script imports. Any script may be Python, or have some inline. */
export async function helpersImportedBy(path: string, text: string): Promise<string[]> {
  const python = path.endsWith(".py")
    ? (await importsIn(path, text)).map(({ module, name }) => (module === "." ? name : /^\.?(\w+)/.exec(module)?.[1]))
    : Array.from(text.matchAll(/^\s*(?:from|import)\s+\.?(\w+)/gm), ([, module]) => module);
  const scripts = (await relativeImports(path, text)).filter((module) => module.startsWith("./"));
  return [...scripts, ...python.flatMap((module) => (module ? `${module}.py` : []))];
}

/** The file that `named` means, in the file `from`. */
export function resolveIn(paths: ReadonlySet<string>, from: string, named: string): string | undefined {
  const wanted = posix.join(posix.dirname(from), named).replace(/\/$/, "");
  const candidates = [...EXTENSIONS.map((end) => posix.normalize(wanted + end)), wanted.replace(/js$/, "ts")];
  return candidates.find((name) => paths.has(name));
}

/** `roots`, and all that they import. */
export async function importedFrom(roots: string[], files: Files): Promise<Set<string>> {
  const found = new Set(roots);
  for (const path of found) {
    const named = /\.[cm]?[jt]sx?$/.test(path) ? await relativeImports(path, (await files.text(path)) ?? "") : [];
    for (const target of named.flatMap((each) => resolveIn(files.paths, path, each) ?? [])) found.add(target);
  }
  return found;
}

/** The files that the tree's packages offer. A package in a folder that is named for configuration is not the product. */
export async function entryPoints(files: Files): Promise<string[]> {
  const entries: string[] = [];
  for (const path of [...files.paths].filter((each) => posix.basename(each) === "package.json")) {
    const manifest = readPackage(await files.text(path));
    if (!manifest || isTooDeep(manifest) || /config|preset/.test(posix.dirname(path))) continue;
    const named = targetsOf([manifest.main ?? "index", manifest.module, manifest.exports, manifest.bin]);
    entries.push(...named.flatMap((each) => resolveIn(files.paths, path, each) ?? []));
  }
  return entries;
}
