// What a trial costs in CPU, sandboxed work included, as a multiple of `node -e 0`; and whether memory grows with a job.
// Start-up is taken out by timing jobs of two sizes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { childCpuMs, holdto, machine, median, scratchProject } from "./lib.js";
import { AGENTS, writePacks } from "./packs.js";

const [FEW, MANY] = [200, 2000];
const ROUNDS = 3;
const NODE_STARTS = 100;
const TARGET = { isolated: 1.5, world: 0.1, growth: 1.25 };

const { root, write, timed, remove } = scratchProject();

function cpuOf(work) {
  const before = childCpuMs();
  work();
  return childCpuMs() - before;
}

function nodeMs() {
  const loop = `for n in $(seq ${NODE_STARTS}); do "$0" -e 0; done`;
  return cpuOf(() => timed(["sh", "-c", loop, process.execPath], 0)) / NODE_STARTS;
}

function job(pack, agent, trials) {
  const [node, script] = holdto;
  const argv = [
    node,
    "--require",
    join(root, "project/peak.cjs"),
    script,
    "eval",
    pack,
    ...agent,
    "--trials",
    `${trials}`,
  ];
  let stdout;
  const ms = cpuOf(() => ({ stdout } = timed(argv, 0)));
  if (!new RegExp(`${pack} +${trials} +0 +1.00`).test(stdout)) throw new Error(`Not every trial passed:\n${stdout}`);
  return { ms, megabytes: Number(readFileSync(join(root, "project/peak"), "utf8")) / 1024 };
}

function round(pack, agent) {
  const before = nodeMs();
  const few = job(pack, agent, FEW);
  const between = nodeMs();
  const many = job(pack, agent, MANY);
  return { few, many, ms: (many.ms - few.ms) / (MANY - FEW), node: median([before, between, nodeMs()]) };
}

/** Reports the round with the median ratio. */
function measure(pack, agent) {
  const rounds = Array.from({ length: ROUNDS }, () => round(pack, agent));
  const ratios = rounds.map(({ ms, node }) => ms / node);
  const { few, many, ms, node } = rounds[ratios.indexOf(median(ratios))];
  const [ratio, growth] = [ms / node, many.megabytes / few.megabytes];
  console.log(
    `${pack}: ${ms.toFixed(1)} ms a trial, ${ratio.toFixed(2)} × node -e 0 (${node.toFixed(1)} ms; target ${TARGET[pack]})`,
  );
  console.log(
    `  peak memory ${few.megabytes.toFixed(0)} MB for ${FEW} trials, and ${many.megabytes.toFixed(0)} MB for ${MANY}`,
  );
  console.log(`  by round: ${ratios.map((each) => each.toFixed(2)).join(", ")}`);
  return ratio <= TARGET[pack] && growth <= TARGET.growth;
}

try {
  write(
    "peak.cjs",
    'process.on("exit", () => require("fs").writeFileSync("peak", String(process.resourceUsage().maxRSS)));',
  );
  writePacks(write);
  const met = [measure("isolated", AGENTS.isolated), measure("world", AGENTS.world)];
  console.log(machine());
  process.exitCode = met.includes(false) ? 1 : 0;
} finally {
  remove();
}
