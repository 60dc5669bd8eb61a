// Installs all that the tests need, and builds. Each part mostly waits for its registry, so they go side by side.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { installAndBuild, installPackages, step } from "./lib/install.js";
import { installSystemPackages, TOOLS } from "./lib/needs.js";

function installTools() {
  // Of the tools' install scripts, only Claude Code's is needed: it puts its program in place.
  const placeClaude = () =>
    step(process.execPath, ["install.cjs"], join(TOOLS, "node_modules/@anthropic-ai/claude-code"));
  if (!installPackages(TOOLS, placeClaude))
    console.error("The test tools did not install. To fix that, run:\n  npm ci --prefix test/tools");
}

const PARTS = { build: installAndBuild, tools: installTools, system: installSystemPackages };

if (process.argv[2]) PARTS[process.argv[2]]();
else {
  const start = (part) => spawn(process.execPath, [import.meta.filename, part], { stdio: "inherit" });
  const endings = await Promise.all(Object.keys(PARTS).map((part) => once(start(part), "exit")));
  process.exitCode = endings.every(([code]) => code === 0) ? 0 : 1;
}
