// A small ray-casting game, whole or in parts.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const source = (name) => readFileSync(join(import.meta.dirname, "../goals/corridors", name), "utf8");

export const WHOLE_GAME = ["world", "moving", "shooting"];

/** The project with those modules, and then `more`, as a module of its own. */
export function game(modules, more = "") {
  const scripts = [...modules, "more"].map((name) => `<script type="module" src="${name}.js"></script>`);
  return {
    "package.json": { name: "corridors", type: "module", scripts: { start: "node server.js" } },
    "server.js": source("server.js"),
    "public/index.html": `<!doctype html><body style="margin: 0">${scripts.join("")}</body>`,
    ...Object.fromEntries(modules.map((name) => [`public/${name}.js`, source(`${name}.js`)])),
    "public/more.js": `${more}\n`,
  };
}
