// Builds dist/: the command line as one file, and the kit that runs inside the judge's sandbox.
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./lib/install.js";

const DIST = join(ROOT, "dist");
const KIT = join(ROOT, "src/judge/kit");
const SHIMMED = ["node", "python", "python3", "pytest", "py.test"];

const common = { absWorkingDir: ROOT, bundle: true, platform: "node", target: "node20", logLevel: "warning" };
// CommonJS starts faster than ES modules, and is all that --require takes on Node 20.
const commonJs = {
  ...common,
  format: "cjs",
  define: { "import.meta.dirname": "__dirname", "import.meta.filename": "__filename" },
};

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
mkdirSync(join(DIST, "kit/bin"), { recursive: true });
writeFileSync(join(DIST, "package.json"), '{ "type": "commonjs" }\n');

const [{ metafile }] = await Promise.all([
  build({
    ...commonJs,
    entryPoints: ["src/holdto.ts"],
    outdir: DIST,
    metafile: true,
    minifyWhitespace: true,
    minifySyntax: true,
  }),
  build({
    ...commonJs,
    entryPoints: ["preload", "call"].map((name) => join(KIT, `${name}.ts`)),
    outdir: join(DIST, "kit"),
    outExtension: { ".js": ".cjs" },
  }),
  build({
    ...common,
    format: "esm",
    entryPoints: [join(KIT, "*-reporter.ts")],
    outdir: join(DIST, "kit"),
    outExtension: { ".js": ".mjs" },
  }),
]);
chmodSync(join(DIST, "holdto.js"), 0o755);
writeFileSync(join(DIST, "THIRD-PARTY-LICENSES.txt"), licencesOf(metafile.inputs).join("\n\n"));

for (const name of ["call.py", "python"]) {
  cpSync(join(KIT, name), join(DIST, "kit", name), {
    recursive: true,
    filter: (path) => !path.endsWith("__pycache__"),
  });
}
// Copies, because a package cannot hold links.
for (const name of SHIMMED)
  writeFileSync(join(DIST, "kit/bin", name), readFileSync(join(KIT, "bin/shim")), { mode: 0o755 });
