// Files that decide a result without being named for it: what frozen configuration extends, and what frozen links lead to.
import { posix } from "node:path";
import { once } from "../../base/once.ts";
import { isWithin, parentsOf } from "../../base/paths.ts";
import { listSome } from "../../base/text.ts";
import { isManifest } from "../../contract/manifests.ts";
import { type Scope, standingIn } from "../../contract/scope.ts";
import type { FileEntry, Trees } from "../../trees/trees.ts";
import { PRODUCT_FOLDER } from "./own-scripts.ts";
import { entryPoints, importedFrom, relativeImports, resolveIn } from "./product-files.ts";

const DECIDING = ["test", "config", "check"];
const LINTER = /(^|\/)\.?(eslint|prettier|stylelint)[^/]*$/;
const EXTENDS = /\b(?:extends?|preset)["']?\s*[:=]\s*(\[[^\]]*\]|(?:\s*-\s.*)+|\S+)/g;

async function pathsNamedIn(path: string, text: string): Promise<string[]> {
  const extended = Array.from(text.matchAll(EXTENDS), ([, list = ""]) => list.match(/[\w./-]*[./][\w./-]+/g) ?? []);
  return [...(await relativeImports(path, text)), ...extended.flat()];
}

/** Files and folders to freeze besides those that `scope` does. The product is never among them. */
export async function reachedFiles(scope: Scope, files: Map<string, FileEntry>, trees: Trees): Promise<string[]> {
  const standingOf = standingIn(scope);
  const folders = new Set([...files.keys()].flatMap(parentsOf));
  const isProduct = (path: string): boolean => PRODUCT_FOLDER.test(`${path}/`) || isManifest(path);
  const reached = new Set<string>();
  const tree = { paths: new Set(files.keys()), text: (path: string) => trees.text(files.get(path)) };
  const offered = once(async () => importedFrom(await entryPoints(tree), tree));
  const tested = once(() =>
    importedFrom(
      [...tree.paths].filter((path) => standingOf(path) === "test"),
      tree,
    ),
  );
  // What tests share with a runner's configuration is a helper of theirs. What they share with a linter's is under test.
  const ofLinters = new Set([...tree.paths].filter((path) => LINTER.test(path)));
  const isImportedProduct = async (target: string, from: string): Promise<boolean> =>
    (await offered()).has(target) || (ofLinters.has(from) && (await tested()).has(target));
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
    for (const named of isLink ? [text] : await pathsNamedIn(path, text)) {
      const wanted = posix.join(posix.dirname(path), named).replace(/\/$/, "");
      const linked = files.has(wanted) || folders.has(wanted) ? wanted : undefined;
      const target = isLink ? linked : resolveIn(tree.paths, path, named);
      // A folder with a manifest is a package of the product, linked in for its tests.
      const isPackage = ["package.json", "__init__.py"].some((name) => files.has(`${target}/${name}`));
      if (!target || reached.has(target) || isProduct(target) || isPackage || isWithin(target, path)) continue;
      if (!isLink && (await isImportedProduct(target, path))) continue;
      if (ofLinters.has(path)) ofLinters.add(target);
      reached.add(target);
      queue.push(target);
    }
  }
  return [...reached];
}

/** Says so when product code may be frozen for no better reason than the name of its folder, as in src/spec/. */
export function namesakeNotes(scope: Scope, paths: string[], inventoryFiles: Set<string>): string[] {
  const standingOf = standingIn(scope);
  const withTests = new Set([...inventoryFiles].flatMap(parentsOf));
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
