// What `import … from "holdto"` gives, with its types.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { ROOT } from "./install.js";

const ENTRY = join(ROOT, "src/api/index.ts");

/** tsc writes types for every file that the code imports, and the types themselves import few of them. */
function keepReachable(folder, entry) {
  const reached = new Set([entry]);
  for (const file of reached)
    for (const [, path] of readFileSync(join(folder, file), "utf8").matchAll(/"(\.\.?\/[^"]+)\.ts"/g))
      reached.add(join(dirname(file), `${path}.d.ts`));
  for (const file of readdirSync(folder, { recursive: true }))
    if (file.endsWith(".d.ts") && !reached.has(file)) rmSync(join(folder, file));
}

export async function buildApi(folder) {
  await build({
    entryPoints: [ENTRY],
    outfile: join(folder, "index.js"),
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
  });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }\n');
  const options =
    "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --allowImportingTsExtensions --strict --module nodenext";
  const folders = ["--rootDir", join(ROOT, "src"), "--outDir", folder];
  await promisify(execFile)(join(ROOT, "node_modules/.bin/tsc"), [...options.split(" "), ...folders, ENTRY]);
  keepReachable(folder, "api/index.d.ts");
}
