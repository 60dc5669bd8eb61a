// The project's functions that a test takes by name, or calls through their module.
import { posix } from "node:path";
import { escapeRegExp } from "../../base/text.ts";
import { type Import, importsIn } from "../../judge/syntax/imports.ts";

/** A function that a check calls, and the file in which it is, or is to be written. */
export type Wanted = { name: string; path: string };

type Source = { path: string; text: string };
type Has = (path: string) => boolean;

function calledOn(local: string | undefined, path: string, { text }: Source): Wanted[] {
  const calls = local ? text.matchAll(new RegExp(`(?<![\\w$.])${escapeRegExp(local)}\\.([\\w$]+)\\(`, "g")) : [];
  return Array.from(calls, ([, name = ""]) => ({ name, path }));
}

function inPython({ module, name, local }: Import, source: Source, folder: string, has: Has): Wanted[] {
  const [beside, dots] = [posix.dirname(source.path), module.search(/[^.]|$/)];
  const roots = dots > 0 ? [posix.join(beside, "../".repeat(dots - 1))] : [folder, posix.join(folder, "src"), beside];
  const fileOf = (inner: string): string | undefined => {
    const stems = roots.map((root) => posix.join(root, ...module.split("."), inner));
    return stems.flatMap((stem) => [`${stem}.py`, posix.join(stem, "__init__.py")]).find(has);
  };
  const [whole, path] = [fileOf(name ?? ""), fileOf("")];
  return whole ? calledOn(local, whole, source) : name && name !== "*" && path ? [{ name, path }] : [];
}

function inJavaScript({ module, name, local }: Import, source: Source, has: Has): Wanted[] {
  if (!module.startsWith(".")) return [];
  const file = posix.join(posix.dirname(source.path), module);
  const [named, stem] = [/\.[cm]?[jt]sx?$/.test(file) ? file : `${file}.js`, file.replace(/\.js$/, "")];
  const path = [named, `${stem}.ts`, `${stem}/index.js`, `${stem}/index.ts`].find(has) ?? named;
  return name ? [{ name, path }] : calledOn(local, path, source);
}

export async function importsOf(source: Source, folder: string, has: Has): Promise<Wanted[]> {
  return (await importsIn(source.path, source.text)).flatMap((each) =>
    source.path.endsWith(".py") ? inPython(each, source, folder, has) : inJavaScript(each, source, has),
  );
}
