// `npm test` and `npm run test:slow`: sets up what the tests need, and runs them. Arguments go to Vitest.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { ROOT, step } from "./lib/install.js";
import { missing } from "./lib/needs.js";

if (!step(process.execPath, ["scripts/set-up.js"])) process.exit(1);
if (missing().length > 0) console.error(`Suites that need ${missing().join(", ")} are skipped, or fail if CI=true.`);

const vitest = [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, vitest, { cwd: ROOT, stdio: "inherit" }).status ?? 1;
