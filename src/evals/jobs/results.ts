// A job as JSON: its trials, and what they add up to.
import { groupBy } from "../../base/group.ts";
import { siblingKeys } from "../../packs/catalog.ts";
import { type Pack, storedPack } from "../../packs/pack.ts";
import type { Home } from "../../store/home.ts";
import { leaseHolder } from "../../store/lease.ts";
import { nameOf } from "./player.ts";
import { isSpent, type Job, sizeOf, type Trial } from "./records.ts";
import { type Interval, intervalOfMean, mean, passAtK, passHatK, sum, wilson } from "./statistics.ts";

const IN_A_ROW = [
  ...["id", "pack", "version", "agent", "seed", "outcome", "reward", "stages"],
  ...["failureModes", "usage", "reason", "limit", "rewards", "notes"],
] as const;

export type TrialRow = Pick<Trial, (typeof IN_A_ROW)[number]> & {
  review?: NonNullable<Trial["review"]>["decision"];
};

/** Null wherever too few trials were scored. */
export type Rates = {
  scored: number;
  errors: number;
  passed: number;
  meanReward: number | null;
  rewardInterval: Interval | null;
  passRate: number | null;
  passInterval: Interval | null;
  /** By k, averaged over tasks. A task is one pack and seed. */
  passAtK: Record<string, number | null>;
  passHatK: Record<string, number | null>;
  tokens: number;
  costUsd: number;
};

export type Target = {
  passRate: number;
  met: boolean | null;
  finding: "met" | "too easy" | "too hard" | "too few trials";
};

export type PackResults = Rates &
  Pick<Pack, "version" | "split"> & {
    pack: string;
    /** By stage, the share of scored trials that met it. */
    stages: Record<string, number | null>;
    /** By failure mode, how many trials failed its stage. */
    failureModes: Record<string, number>;
    /** The siblings of those failure modes. */
    recovery: string[];
    target?: Target;
    /** What its results rest on. */
    notes: string[];
  };

export type JobView = Pick<Job, "id" | "composition" | "createdAt" | "regrades" | "maxCostUsd"> & {
  status: "running" | "done" | "exhausted" | "interrupted" | "cancelled";
  agent: string;
  planned: number;
  /** With what unfinished trials cost. */
  costUsd: number;
  /** Over the hard packs, if there are any: recovery packs are no part of a ranking. */
  overall: Rates;
  packs: PackResults[];
  trials: TrialRow[];
};

/** An interval wider than this would hold almost any target. */
const WIDEST_TELLING = 0.4;

/** A Harbor task's reward can be any number. */
const passes = (reward: number): boolean => reward >= 1;
export const isScored = ({ reward }: TrialRow): boolean => reward !== null;
export const rewardsOf = (rows: TrialRow[]): number[] => rows.flatMap(({ reward }) => reward ?? []);
export const byTask = (rows: TrialRow[]): Map<string, TrialRow[]> =>
  groupBy(rows, ({ version, seed }) => `${version} ${seed}`);

function ratesOf(rows: TrialRow[], trials: number): Rates {
  const rewards = rewardsOf(rows);
  const [scored, passed] = [rewards.length, rewards.filter(passes).length];
  const tasks = [...byTask(rows).values()].map(rewardsOf).filter(({ length }) => length > 0);
  const ks = [...new Set([1, 2, 3, 4, 5, 8, 10, 16, 32, 64, trials])].filter((k) => k <= trials);
  const byK = (estimate: typeof passAtK): Rates["passAtK"] =>
    Object.fromEntries(
      ks.map((k) => {
        const each = tasks.map((task) => estimate(task.length, task.filter(passes).length, k));
        return [k, each.length === 0 || each.includes(undefined) ? null : mean(each as number[])];
      }),
    );
  return {
    ...{ scored, errors: rows.length - scored, passed },
    meanReward: scored ? mean(rewards) : null,
    rewardInterval: scored ? intervalOfMean(rewards) : null,
    passRate: scored ? passed / scored : null,
    passInterval: scored ? wilson(passed / scored, scored) : null,
    passAtK: byK(passAtK),
    passHatK: byK(passHatK),
    tokens: sum(rows.map(({ usage }) => usage.tokens)),
    costUsd: sum(rows.map(({ usage }) => usage.costUsd)),
  };
}

export function targetOf(passRate: number, interval: Interval | null): Target {
  const [low, high] = interval ?? [0, 1];
  if (low > passRate + 1e-9 || high < passRate - 1e-9)
    return { passRate, met: false, finding: low > passRate ? "too easy" : "too hard" };
  return high - low > WIDEST_TELLING
    ? { passRate, met: null, finding: "too few trials" }
    : { passRate, met: true, finding: "met" };
}

function resultsOf(pack: Pack, rows: TrialRow[], trials: number): PackResults {
  const rates = ratesOf(rows, trials);
  const scored = rows.filter(isScored);
  const rateOf = (name: string): number | null =>
    scored.length > 0 ? mean(scored.map(({ stages }) => Number(passes(stages[name] ?? 0)))) : null;
  const timesOf = (name: string): number => scored.filter(({ failureModes }) => failureModes.includes(name)).length;
  return {
    ...{ pack: pack.key, version: pack.version, split: pack.split, ...rates },
    stages: Object.fromEntries(pack.stages.map(({ name }) => [name, rateOf(name)])),
    failureModes: Object.fromEntries(pack.failureModes.map(({ name }) => [name, timesOf(name)])),
    recovery: [
      ...new Set(pack.failureModes.flatMap(({ name, sibling }) => (sibling && timesOf(name) > 0 ? sibling : []))),
    ],
    notes: [...new Set(rows.flatMap(({ notes = [] }) => notes))],
    target: pack.targetPassRate === undefined ? undefined : targetOf(pack.targetPassRate, rates.passInterval),
  };
}

export function rowOf(trial: Trial): TrialRow {
  const picked = Object.fromEntries(IN_A_ROW.map((key) => [key, trial[key]]));
  return { ...picked, review: trial.review?.decision } as TrialRow;
}

/** `costUsd` includes what unfinished trials cost. */
export async function addUp({ store, trees }: Home, job: Job, trials: TrialRow[], costUsd: number): Promise<JobView> {
  const { id, composition, createdAt, regrades, maxCostUsd } = job;
  const packs: PackResults[] = [];
  for (const { version, folders } of job.packs) {
    const results = resultsOf(
      await storedPack(version, trees),
      trials.filter((row) => row.version === version),
      job.trials,
    );
    // A target is for agents, and says nothing of a script.
    if ("script" in job.player) results.target = undefined;
    packs.push({ ...results, recovery: results.recovery.filter((key) => siblingKeys({ folders }).includes(key)) });
  }
  const hard = packs.filter(({ split }) => split === "hard").map(({ version }) => version);
  const overall = ratesOf(
    trials.filter(({ version }) => hard.length === 0 || hard.includes(version)),
    job.trials,
  );
  const planned = sizeOf(job);
  const stopped = isSpent(job, costUsd) ? "exhausted" : "interrupted";
  const ended = trials.length === planned ? "done" : job.cancelled ? "cancelled" : undefined;
  const status = ended ?? ((await leaseHolder(store, id))?.alive ? "running" : stopped);
  return {
    id,
    status,
    agent: nameOf(job.player),
    composition,
    createdAt,
    regrades,
    planned,
    costUsd,
    maxCostUsd,
    overall,
    packs,
    trials,
  };
}
