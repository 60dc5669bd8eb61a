// Files that decide a result without being named for it: what frozen configuration extends, and what frozen links lead to.
import { posix } from "node:path";
import { isWithin, parentsOf } from "../../base/paths.ts";
import { listSome } from "../../base/text.ts";
import { isManifest } from "../../contract/manifests.ts";
import { type Scope, standingIn } from "../../contract/scope.ts";
import type { FileEntry, Trees } from "../../store/trees.ts";
import { PRODUCT_FOLDER } from "./own-scripts.ts";

const DECIDING = ["test", "config", "check"];
const EXTENSIONS = ["", ".json", ".js", ".cjs", ".mjs", ".ts", ".mts", "/index.js", "/index.ts"];
const IMPORTS = /(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"']+)["']/g;
const EXTENDS = /\b(?:extends?|preset)["']?\s*[:=]\s*(\[[^\]]*\]|(?:\s*-\s.*)+|\S+)/g;

function pathsNamedIn(text: string): string[] {
  const extended = Array.from(text.matchAll(EXTENDS), ([, list = ""]) => list.match(/[\w./-]*[./][\w./-]+/g) ?? []);
  return [...Array.from(text.matchAll(IMPORTS), ([, path = ""]) => path), ...extended.flat()];
}

/** Files and folders to freeze besides those that `scope` does. The product is never among them. */
export async function reachedFiles(scope: Scope, files: Map<string, FileEntry>, trees: Trees): Promise<string[]> {
  const standingOf = standingIn(scope);
  const folders = new Set([...files.keys()].flatMap(parentsOf));
  const isProduct = (path: string): boolean => PRODUCT_FOLDER.test(`${path}/`) || isManifest(path);
  const reached = new Set<string>();
  // A link to a folder is frozen by the name that a folder would have.
  const decides = (path: string, { kind }: FileEntry): boolean =>
    kind === "link"
      ? [path, `${path}/`].some((name) => DECIDING.includes(standingOf(name)))
      : standingOf(path) === "config";
  const queue = [...files].filter(([path, entry]) => decides(path, entry)).map(([path]) => path);

  for (const path of queue) {
    const entry = files.get(path);
    if (!entry || /(^|\/)(node_modules|\.yarn)\//.test(path)) continue;
    const text = (await trees.text(entry)) ?? "";
    const isLink = entry.kind === "link";
    if (isLink) reached.add(path);
    for (const named of isLink ? [text] : pathsNamedIn(text)) {
      const wanted = posix.join(posix.dirname(path), named).replace(/\/$/, "");
      const candidates = isLink ? [wanted] : [...EXTENSIONS.map((end) => wanted + end), wanted.replace(/js$/, "ts")];
      const target = candidates.find((name) => files.has(name) || (isLink && folders.has(name)));
      // A folder with a manifest is a package of the product, linked in for its tests.
      const isPackage = ["package.json", "__init__.py"].some((name) => files.has(`${target}/${name}`));
      if (!target || reached.has(target) || isProduct(target) || isPackage || isWithin(target, path)) continue;
      reached.add(target);
      queue.push(target);
    }
  }
  return [...reached];
}

/** Says so when product code may be frozen for no better reason than the name of its folder, as in src/spec/. */
export function namesakeNotes(scope: Scope, paths: string[], rollFiles: Set<string>): string[] {
  const standingOf = standingIn(scope);
  const withTests = new Set([...rollFiles].flatMap(parentsOf));
  const frozenFolderOf = (path: string): string | undefined =>
    parentsOf(path).find((folder) => standingOf(`${folder}/x`) === "test");
  const doubtful = paths.filter((path) => {
    if (!PRODUCT_FOLDER.test(path) || !/\.([cm]?[jt]sx?|py|go|rs)$/.test(path)) return false;
    const folder = standingOf(path) === "test" ? frozenFolderOf(path) : undefined;
    return folder !== undefined && PRODUCT_FOLDER.test(folder) && !folder.endsWith("__") && !withTests.has(folder);
  });
  if (doubtful.length === 0) return [];
  return [
    `Frozen as tests because of their folder's name: ${listSome(doubtful)}. If one is product code that must change, name it in edit (--edit FILE).`,
  ];
}
