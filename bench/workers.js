// Trials per second on one worker and on two, beside the embedded default; and what a trial costs the parts that all
// workers share. Everything runs on this machine, and both databases wait for the disk.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { missing } from "../scripts/lib/needs.js";
import { startPostgres, startRedis } from "../scripts/lib/services.js";
import { childCpuMs, holdto, machine, median, ownCpuMs, scratchProject } from "./lib.js";
import { AGENTS, writePacks } from "./packs.js";

const TRIALS = { world: 2000, isolated: 160, waiting: 160 };
const ROUNDS = 3;
const AT_A_TIME = ["--concurrency", "4"];

const absent = missing(["postgres", "redis"]);
if (absent.length > 0) throw new Error(`This needs ${absent.join(" and ")}, which \`npm test\` installs.`);

const { root, cwd, env, write, remove } = scratchProject();
const [postgres, redis] = await Promise.all([startPostgres({ durable: true }), startRedis()]);
const urls = { HOLDTO_DATABASE_URL: await postgres.newDatabase(), HOLDTO_REDIS_URL: redis.url };

function start(args, more) {
  const child = spawn(holdto[0], [holdto[1], ...args], {
    cwd,
    env: { ...env, ...more },
    stdio: ["ignore", "pipe", "pipe"],
  });
  return { child, closed: once(child, "close"), lines: createInterface(child.stderr) };
}

/** With the processes that it has now, and those that it has waited for. */
function serverCpuMs(server) {
  const pid = server.pid();
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  try {
    return [pid, ...children].reduce((sum, each) => sum + ownCpuMs(each), childCpuMs(pid));
  } catch (error) {
    if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
    // One has just ended.
    return serverCpuMs(server);
  }
}

/** From the first tenth of the results on, which leaves start-up out. */
async function ratePerSecond(pack, flags, more) {
  const trials = TRIALS[pack];
  const { child, closed, lines } = start(
    ["--json", "eval", pack, ...AGENTS[pack], "--trials", `${trials}`, ...flags],
    more,
  );
  const times = [];
  lines.on("line", (line) =>
    /^\[\d+\//.test(line) ? times.push(performance.now()) : /^job_|^No worker/.test(line) || console.error(line),
  );
  const { overall } = JSON.parse(Buffer.concat(await child.stdout.toArray()));
  await closed;
  if (overall?.passed !== trials) throw new Error(`Not every trial of ${pack} passed.`);
  // Results come in batches, so it counts from the end of one.
  const from = times.findIndex((time, at) => at >= trials / 10 && times[at + 1] - time > 1);
  return (1000 * (trials - 1 - from)) / (times.at(-1) - times[from]);
}

async function onWorkers(pack, count) {
  const workers = Array.from({ length: count }, (_, at) =>
    start(["worker", ...AT_A_TIME], { ...urls, HOLDTO_HOME: join(root, `worker-${at}`) }),
  );
  try {
    await Promise.all(workers.map(({ lines, closed }) => Promise.race([once(lines, "line"), closed])));
    if (workers.some(({ child }) => child.exitCode !== null)) throw new Error("A worker did not start.");
    const spent = () => ({
      eval: childCpuMs(),
      PostgreSQL: serverCpuMs(postgres),
      Redis: serverCpuMs(redis),
      workers: workers.reduce((sum, { child: { pid } }) => sum + ownCpuMs(pid) + childCpuMs(pid), 0),
    });
    const before = spent();
    const rate = await ratePerSecond(pack, [], urls);
    return { rate, cpuMs: Object.entries(spent()).map(([part, ms]) => [part, (ms - before[part]) / TRIALS[pack]]) };
  } finally {
    for (const { child, closed } of workers) if (child.kill()) await closed;
  }
}

try {
  writePacks(write);
  for (const pack of Object.keys(TRIALS)) {
    const rounds = [];
    while (rounds.length < ROUNDS)
      rounds.push([{ rate: await ratePerSecond(pack, AT_A_TIME) }, await onWorkers(pack, 1), await onWorkers(pack, 2)]);
    const [embedded, ...queued] = [0, 1, 2].map((at) => median(rounds.map((round) => round[at].rate)));
    const [one, two] = queued.map((rate) => `${rate.toFixed(1)} (${(rate / embedded).toFixed(2)} ×)`);
    console.log(`${pack}, trials per second: embedded ${embedded.toFixed(1)}, one worker ${one}, two ${two}`);
    // In a shorter job, start-up would be most of it.
    if (pack !== "world") continue;
    const costs = rounds.map(([, , { cpuMs }]) => cpuMs);
    const each = costs[0].map(([part], at) => `${part} ${median(costs.map((cost) => cost[at][1])).toFixed(2)} ms`);
    console.log(`  CPU for a trial, on two workers: ${each.join(", ")}`);
  }
  console.log(machine());
} finally {
  await Promise.all([postgres.remove(), redis.remove()]);
  remove();
}
