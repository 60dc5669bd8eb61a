// How much longer each page takes to show with ten times the trials and steps. The two stores are visited by turns.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chromium } from "playwright-core";
import { holdto, machine, median, scratchProject } from "./lib.js";

const [TRIALS, STEPS] = [20_000, 5000];
const ROUNDS = 7;
const TARGET = 2;

const WORLD = `import { z } from "holdto";
const add = { description: "Adds.", access: "act", input: z.object({ n: z.int() }), run: (state, { n }) => ({ sum: (state.sum += n) }) };
export default { create: (random) => ({ sum: random.int(0, 1) }), tools: { add }, stages: { even: ({ state }) => state.sum % 2 === 0 } };`;

async function serve(share) {
  const project = scratchProject();
  const job = (key, calls, ...flags) => {
    project.write(`${key}/pack.yaml`, `key: ${key}\nkind: work\nstages: [{ name: even, weight: 1 }]`);
    project.write(`${key}/instruction.md`, "Make it even.");
    project.write(`${key}/world.js`, WORLD);
    // Past a trial's last call the world refuses, and those are steps too.
    project.write(
      `${key}/hidden/oracle.js`,
      `export default async ({ call }) => { for (let n = 0; n < ${calls}; n++) await call("add", { n }).catch(() => {}); };`,
    );
    return /job_\w+/.exec(project.timed([...holdto, "eval", key, "--agent", "oracle", ...flags], 0).stdout)[0];
  };
  const many = job("many", 3, "--seeds", "2", "--trials", `${(TRIALS * share) / 2}`);
  const long = JSON.parse(project.timed([...holdto, "jobs", job("long", (STEPS * share) / 2), "--json"], 0).stdout)
    .trials[0].id;
  const server = spawn(holdto[0], [holdto[1], "view", "--json"], { env: project.env });
  const { origin, token } = JSON.parse(await once(server.stdout, "data"));
  const pages = {
    jobs: ["/jobs", "tbody tr"],
    job: [`/jobs/${many}`, ".grid td[title]"],
    trial: [`/trials/${long}`, ".step"],
    environments: ["/environments/many", "tbody tr"],
  };
  return { project, server, pages, urlOf: (path) => `${origin}${path}#token=${token}` };
}

const sites = [await serve(0.1), await serve(1)];
const browser = await chromium.launch({ executablePath: process.env.HOLDTO_CHROMIUM ?? "/usr/bin/chromium" });
try {
  const page = await browser.newPage({ bypassCSP: true });
  for (const name of Object.keys(sites[0].pages)) {
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [at, { pages, urlOf }] of sites.entries()) {
        const [path, shown] = pages[name];
        await page.goto("about:blank");
        await page.goto(urlOf(path), { waitUntil: "commit" });
        times[at].push(
          await (
            await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), shown)
          ).jsonValue(),
        );
      }
    }
    const [small, large] = times.map(median);
    console.log(
      `${name}: ${small.toFixed(0)} ms, and ${large.toFixed(0)} ms with ten times as much: ${(large / small).toFixed(2)} (target ${TARGET}); the first visits took ${times.map(([first]) => first.toFixed(0)).join(" and ")} ms`,
    );
    if (large / small > TARGET) process.exitCode = 1;
  }
  console.log(machine());
} finally {
  await browser.close();
  for (const { server, project } of sites) {
    server.kill();
    await once(server, "exit");
    project.remove();
  }
}
