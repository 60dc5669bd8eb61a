import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { agentFor } from "../../agents/choose.ts";
import { assertStarts } from "../../agents/command-agent.ts";
import { type AgentFlags, agentSpecIn, assertReports, flagOf, refuseIdleFlags } from "../../agents/spec.ts";
import { InputError } from "../../base/errors.ts";
import { count, oneLine } from "../../base/text.ts";
import { loadPacks } from "../../packs/load.ts";
import { assertCanLimit } from "../../sandbox/choose.ts";
import { type Home, openHome } from "../../store/home.ts";
import type { Reply } from "../../tools/toolset.ts";
import type { Harness } from "../../trials/bench.ts";
import type { Composition } from "../../trials/composition.ts";
import { createJob, type JobOptions, raiseCap, runJob, type Table, tablesFor } from "../../trials/job.ts";
import { isScript, type PlayerSpec } from "../../trials/player.ts";
import { type Job, readJob, sizeOf } from "../../trials/records.ts";
import { viewOfJob } from "../../trials/tracker.ts";
import { keepAwake } from "../unattended.ts";
import { describeJob } from "./describe.ts";
import { harnessIn, type Terminal } from "./harness.ts";

export type EvalOptions = AgentFlags & {
  trials?: number;
  seeds?: number;
  composition?: Composition;
  concurrency?: number;
  maxCostUsd?: number;
  maxTrialMinutes?: number;
  maxTrialTokens?: number;
  maxTrialCostUsd?: number;
  sandbox?: string;
  resume?: string;
};

type Ready = { harness: Harness; job: Job; tables: Map<string, Table> };

const WHEN_RESUMING = ["resume", "concurrency", "maxCostUsd"];
const MOST_TRIALS = 1_000_000;
const BAR = 24;

function playerIn(options: EvalOptions): PlayerSpec {
  if (options.agent !== undefined && isScript(options.agent)) {
    refuseIdleFlags(options, []);
    if (options.allowHost) throw new InputError(`--allow-host means nothing to --agent ${options.agent}. Remove it.`);
    return { script: options.agent };
  }
  const spec = agentSpecIn(options);
  const { maxCostUsd, maxTrialCostUsd, maxTrialTokens } = options;
  const cost = maxCostUsd ? "--max-cost-usd" : maxTrialCostUsd ? "--max-trial-cost-usd" : undefined;
  assertReports(agentFor(spec, ["oracle", "nop"]), { cost, tokens: maxTrialTokens ? "--max-trial-tokens" : undefined });
  if ("command" in spec) assertStarts(spec.command);
  return spec;
}

async function begin(terminal: Terminal, home: Home, references: string[], options: EvalOptions): Promise<Ready> {
  if (references.length === 0)
    throw new InputError("Name a pack, as in `holdto eval orders-ops --agent claude`. `holdto pack list` shows them.");
  const player = playerIn(options);
  const loaded = await loadPacks(references, home.trees);
  const packs = loaded.map(({ pack: { key, version }, folders }) => ({ key, version, folders }));
  const harness = await harnessIn(
    terminal,
    home,
    options.sandbox,
    packs.flatMap(({ folders }) => folders),
  );
  assertCanLimit(harness.sandbox.name, player);
  const { trials = 1, seeds = 1, maxCostUsd } = options;
  const composition =
    options.composition ??
    (loaded.every(({ pack }) => pack.composition === "multi_agent") ? "multi_agent" : "single_agent");
  const limits = {
    maxMinutes: options.maxTrialMinutes,
    maxTokens: options.maxTrialTokens,
    maxCostUsd: options.maxTrialCostUsd,
  };
  const spec = { packs, player, trials, seeds, composition, limits, maxCostUsd, sandbox: harness.sandbox.name };
  if (sizeOf(spec) > MOST_TRIALS)
    throw new InputError(`That is ${sizeOf(spec)} trials, and a job has ${MOST_TRIALS} at most.`);
  for (const { pack } of loaded)
    if (pack.draft) terminal.display.say(`${pack.key} is a draft: nothing shows that it can be solved.`, "yellow");
  const tables = await tablesFor(harness, packs, player);
  return { harness, tables, job: await createJob(harness, spec) };
}

async function resume(terminal: Terminal, home: Home, references: string[], options: EvalOptions): Promise<Ready> {
  const stray = Object.keys(options).find((key) => !WHEN_RESUMING.includes(key));
  if (stray || references.length > 0)
    throw new InputError(
      `--resume takes the job as it was begun, so ${stray ? flagOf(stray) : "a pack"} cannot be given with it.`,
    );
  const found = await readJob(home.store, options.resume as string);
  if (found.regrades)
    throw new InputError(`${found.id} only grades ${found.regrades} again. Resume that one, and regrade it.`);
  const harness = await harnessIn(
    terminal,
    home,
    found.sandbox,
    found.packs.flatMap(({ folders }) => folders),
  );
  const tables = await tablesFor(harness, found.packs, found.player);
  if (options.maxCostUsd === undefined) return { harness, tables, job: found };
  for (const { agent } of tables.values()) assertReports(agent, { cost: "--max-cost-usd" });
  return { harness, tables, job: await raiseCap(home.store, found, options.maxCostUsd) };
}

function progressOn({ display }: Terminal): JobOptions["onProgress"] {
  return ({ total, done, passed, errors, costUsd }, trial) => {
    const filled = Math.floor((BAR * done) / total);
    const counts = `${done}/${total}, ${passed} passed${errors ? `, ${errors} errors` : ""}${costUsd ? `, $${costUsd.toFixed(2)}` : ""}`;
    display.status(`${"█".repeat(filled)}${"░".repeat(BAR - filled)} ${counts}`);
    if (!trial || (process.stderr.isTTY && trial.outcome !== "error")) return;
    const result = trial.reward === null ? `error: ${oneLine(trial.reason ?? "", 400)}` : `reward ${trial.reward}`;
    display.say(`[${done}/${total}] ${trial.id} ${trial.pack} seed ${trial.seed}: ${result}`);
  };
}

export async function evaluate(terminal: Terminal, references: string[], options: EvalOptions): Promise<Reply> {
  // Starting a process costs in proportion to this one's memory, and a job starts thousands.
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
  await using home = await openHome();
  const { harness, job, tables } = await (options.resume === undefined ? begin : resume)(
    terminal,
    home,
    references,
    options,
  );
  terminal.display.say(`${job.id}: ${count(sizeOf(job), "trial")}`);
  using _awake = "script" in job.player || process.env.HOLDTO_LET_SLEEP ? undefined : keepAwake();
  const { concurrency = Math.min(4, availableParallelism()) } = options;
  await runJob(harness, job, tables, { concurrency, onProgress: progressOn(terminal) });
  const view = await viewOfJob(home, job);
  const isBroken = view.trials.every(({ outcome }) => outcome === "error");
  const exitCode = view.status === "done" ? (isBroken ? 5 : 0) : view.status === "exhausted" ? 3 : 130;
  return { text: describeJob(view), data: view, exitCode };
}
