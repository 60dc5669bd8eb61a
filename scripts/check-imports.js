// Imports point down this list, never up or sideways. Type imports count too.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ROOT } from "./lib/install.js";

const LAYERS = [
  ["holdto.ts"],
  ["cli", "mcp", "server", "hooks"],
  ["api"],
  ["sessions", "authoring", "gc"],
  ["runs", "evals", "rules"],
  ["packs"],
  ["judge", "agents", "worlds"],
  ["contract", "tools", "shell"],
  ["sandbox", "store"],
  ["trees"],
  ["secrets"],
  ["base"],
];

const source = process.argv[2] ?? join(ROOT, "src");
const partOf = (path) => path.split("/")[0];
const depthOf = (part) => LAYERS.findIndex((layer) => layer.includes(part));

const faults = readdirSync(source, { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .flatMap((path) => {
    const from = partOf(path);
    if (depthOf(from) < 0) return [`src/${path}: ${from} is in no layer. Add it to scripts/check-imports.js.`];
    const imports = readFileSync(join(source, path), "utf8").matchAll(/\b(?:from|import)\s*\(?\s*"(\.\.?\/[^"]+)"/g);
    return Array.from(imports, ([, specifier]) => partOf(relative(source, join(source, dirname(path), specifier))))
      .filter((to) => to !== from && depthOf(to) <= depthOf(from))
      .map((to) => `src/${path}: ${from} may not import ${to}, which is not below it. Move what they share down.`);
  });

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
