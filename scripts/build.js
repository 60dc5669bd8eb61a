// Builds dist/: the command line, and the kit.
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { buildKit, COMMON_JS } from "./lib/build-kit.js";
import { ROOT } from "./lib/install.js";

const DIST = join(ROOT, "dist");

function licencesOf(inputs) {
  const folders = new Set(
    Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));
    const file = readdirSync(join(ROOT, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(ROOT, folder, file), "utf8") : ""}`;
  });
}

rmSync(DIST, { recursive: true, force: true });
mkdirSync(DIST);
writeFileSync(join(DIST, "package.json"), '{ "type": "commonjs" }\n');

const minified = { minifyWhitespace: true, minifySyntax: true };
const [{ metafile }] = await Promise.all([
  build({ ...COMMON_JS, ...minified, entryPoints: ["src/holdto.ts"], outdir: DIST, metafile: true }),
  buildKit(join(DIST, "kit")),
]);
chmodSync(join(DIST, "holdto.js"), 0o755);
writeFileSync(join(DIST, "THIRD-PARTY-LICENSES.txt"), licencesOf(metafile.inputs).join("\n\n"));
