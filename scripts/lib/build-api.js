// What `import … from "holdto"` gives, with its types.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { ROOT } from "./install.js";

const ENTRY = join(ROOT, "src/worlds/api.ts");

export async function buildApi(folder) {
  await build({
    entryPoints: [ENTRY],
    outfile: join(folder, "index.js"),
    bundle: true,
    format: "esm",
    packages: "external",
  });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }\n');
  const options =
    "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --allowImportingTsExtensions --strict --module nodenext";
  const folders = ["--rootDir", join(ROOT, "src"), "--outDir", folder];
  await promisify(execFile)(join(ROOT, "node_modules/.bin/tsc"), [...options.split(" "), ...folders, ENTRY]);
}
