// `npm test`: sets up what the tests need, and runs them. Arguments go to Vitest.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { installAndBuild, installPackages, ROOT, step } from "./lib/install.js";
import { installSystemPackages, missing, TOOLS } from "./lib/needs.js";

installAndBuild();
// Of the tools' install scripts, only Claude Code's is needed: it puts its program in place.
if (
  !installPackages(TOOLS, () =>
    step(process.execPath, ["install.cjs"], join(TOOLS, "node_modules/@anthropic-ai/claude-code")),
  )
) {
  console.error("The test tools did not install. To mend that, run:\n  npm ci --prefix test/tools");
}
installSystemPackages();
if (missing().length > 0) console.error(`Suites that need ${missing().join(", ")} are skipped, or fail if CI=true.`);

const vitest = [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, vitest, { cwd: ROOT, stdio: "inherit" }).status ?? 1;
