// What `score` costs beyond the check itself, on a large repository, as a multiple of `git status`.
// The three commands are interleaved, so that the ratio holds on a busy machine.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { holdto, machine, median, scratchProject } from "./lib.js";

const FILES = 20_000;
const DEPENDENCY_FILES = 10_000;
const ROUNDS = 21;
const TARGET = { ratio: 6, megabytes: 150 };
const CHECK = "npm test";

const { root, write, commit, timed, remove } = scratchProject();

function makeProject() {
  const filler = (number) => `// ${number}\n${"x".repeat(2000)}\n`;
  for (let n = 0; n < FILES; n++) write(`src/area${n % 20}/module${n % 400}/file${n}.js`, filler(n));
  for (let n = 0; n < DEPENDENCY_FILES; n++) write(`node_modules/package${n % 500}/file${n}.js`, filler(n));
  write(".gitignore", "node_modules\n");
  write("package.json", '{ "scripts": { "test": "node --test test/" } }\n');
  write("src/answer.js", "module.exports = 0;\n");
  write(
    "test/answer.test.js",
    'require("node:test")("answer", () => require("node:assert").equal(require("../src/answer.js"), -1));\n',
  );
  commit();
}

try {
  makeProject();
  // Git rereads files that are as new as its index, which would flatter the ratio.
  await sleep(2000);
  timed(["git", "status"], 0);
  const freeze = timed([...holdto, "start", "Find the answer", "--check", CHECK, "--stagnation-limit", "50"], 0);
  execFileSync("sync");

  const rounds = [];
  for (let round = 1; round <= ROUNDS; round++) {
    write("src/answer.js", `module.exports = ${round};\n`);
    const status = timed(["git", "status"], 0).ms;
    const bare = timed(["sh", "-c", CHECK], 1).ms;
    const score = timed([...holdto, "score"], 1);
    if (score.stdout.includes("had changed")) throw new Error("The tree was not judged.");
    rounds.push({ status, bare, score: score.ms, extra: score.ms - bare });
  }

  const peakFile = join(root, "peak");
  writeFileSync(
    join(root, "peak.cjs"),
    `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
  );
  write("src/answer.js", "module.exports = -1;\n");
  const { stdout } = timed([holdto[0], "--require", join(root, "peak.cjs"), holdto[1], "score", "--json"], 0);
  const megabytes = Number(readFileSync(peakFile, "utf8")) / 1024;

  const ms = (key) => median(rounds.map((round) => round[key]));
  const ratio = ms("extra") / ms("status");
  console.log(
    `${FILES} files and ${DEPENDENCY_FILES} installed; medians of ${ROUNDS} rounds; sandbox ${JSON.parse(stdout).isolation.judge}`,
  );
  console.log(machine());
  console.log(
    `git status ${ms("status").toFixed(0)} ms, bare check ${ms("bare").toFixed(0)} ms, score ${ms("score").toFixed(0)} ms, freeze ${(freeze.ms / 1000).toFixed(1)} s`,
  );
  console.log(
    `score costs ${ratio.toFixed(1)} × git status more than the bare check (target: at most ${TARGET.ratio})`,
  );
  console.log(`peak memory ${megabytes.toFixed(0)} MB (target: under ${TARGET.megabytes})`);
  process.exitCode = ratio <= TARGET.ratio && megabytes < TARGET.megabytes ? 0 : 1;
} finally {
  remove();
}
