// What a JavaScript or Python file imports.
import type { Node } from "@babel/types";
import { childrenOf, parseJavaScript, textOf } from "./javascript.ts";
import { scanImports } from "./scan-imports.ts";

/** `name` is what is taken from the module, if not all of it, and `local` is what the file calls that. */
export type Import = { module: string; name?: string; local?: string };

/** The module of `require("a")`, `import("a")` or `await import("a")`. */
function loadedBy(node: Node | null | undefined, source: string): string | undefined {
  if (node?.type === "AwaitExpression") return loadedBy(node.argument, source);
  if (node?.type === "TSExternalModuleReference") return node.expression.value;
  if (node?.type !== "CallExpression" || !/(require|import)$/.test(textOf(node.callee, source))) return undefined;
  return node.arguments[0] && /^(["'`])((?:(?!\1|\$\{).)*)\1$/.exec(textOf(node.arguments[0], source))?.[2];
}

function importsAt(node: Node, source: string): Import[] {
  if (node.type === "VariableDeclarator") {
    const module = loadedBy(node.init, source);
    if (!module) return [];
    if (node.id.type === "Identifier") return [{ module, local: node.id.name }];
    const keys = childrenOf(node.id).flatMap((each) => (each.type === "ObjectProperty" ? each.key : []));
    return keys.map((key) => ({ module, name: textOf(key, source) }));
  }
  const module = "source" in node && node.source?.type === "StringLiteral" ? node.source.value : loadedBy(node, source);
  if (!module) return [];
  if (node.type !== "ImportDeclaration" || node.importKind === "type") return [{ module }];
  const bindings = node.specifiers.flatMap((each): Import | [] => {
    if (each.type === "ImportNamespaceSpecifier") return { module, local: each.local.name };
    const isValue = each.type === "ImportSpecifier" && each.importKind !== "type";
    return isValue ? { module, name: textOf(each.imported, source) } : [];
  });
  return [{ module }, ...bindings];
}

/** It reads past syntax errors. */
async function inPython(source: string): Promise<Import[]> {
  const imports: Import[] = [];
  for (const cursor = (await import("@lezer/python")).parser.parse(source).cursor(); cursor.next(); ) {
    if (cursor.name !== "ImportStatement") continue;
    const statement = source.slice(cursor.from, cursor.to).replace(/#.*|[\\()]/g, " ");
    const [from, list = ""] = statement.split(/\bimport\b/).map((part) => part.replace(/^from/, "").trim());
    for (const [name = "", local = name] of list.split(",").map((entry) => entry.trim().split(/\s+as\s+/)))
      if (name) imports.push(from ? { module: from, name, local } : { module: name, local });
  }
  return imports;
}

/** A module may be listed more than once. Other languages, and JavaScript that does not parse, are only scanned. */
export async function importsIn(path: string, source: string): Promise<Import[]> {
  if (path.endsWith(".py")) return inPython(source.replace(/^\ufeff/, ""));
  const program = /\.[cm]?[jt]sx?$/.test(path) && (await parseJavaScript(source));
  if (!program) return scanImports(source).map((module) => ({ module }));
  const nodes = [program];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  return nodes.flatMap((node) => importsAt(node, source));
}
