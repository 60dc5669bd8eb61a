// `npm start`: installs, builds, and runs the demo or the command given after `--`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { installAndBuild, ROOT } from "./lib/install.js";
import { installSystemPackages } from "./lib/needs.js";

installAndBuild();
if (process.platform === "linux") installSystemPackages(["bwrap"]);

// The command runs where it was typed, and without what npm added for this package: a check must not find our tools.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD$)/.test(name)));
const addedByNpm = (folder) =>
  folder.endsWith("node-gyp-bin") ||
  (folder.endsWith("node_modules/.bin") && `${ROOT}/`.startsWith(folder.slice(0, -"node_modules/.bin".length)));
env.PATH = env.PATH.split(delimiter)
  .filter((folder) => !addedByNpm(folder))
  .join(delimiter);

const args = process.argv.length > 2 ? process.argv.slice(2) : ["demo"];
const child = spawn(process.execPath, [join(ROOT, "dist/holdto.js"), ...args], {
  cwd: process.env.INIT_CWD,
  env,
  stdio: "inherit",
});
// A terminal's Ctrl-C reaches the child by itself.
process.on("SIGINT", () => {}).on("SIGTERM", () => child.kill());
const [code] = await once(child, "exit");
process.exitCode = code ?? 130;
