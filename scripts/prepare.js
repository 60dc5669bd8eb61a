// npm's `prepare`. In a global install from git, npm passes "global" on to its own install in the clone, which then
// fetches none of the build's tools.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installPackages, ROOT } from "./lib/install.js";

if (!existsSync(join(ROOT, "node_modules/esbuild"))) {
  for (const name of ["global", "location", "prefix", "install_links"]) delete process.env[`npm_config_${name}`];
  if (!installPackages(ROOT)) process.exit(1);
}
await import("./build.js");
