// One agent's go at a pack: play it, grade it, and say what came of it.

import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, Usage } from "../../agents/agent.ts";
import { awakeMs, awakeTimeout } from "../../base/clock.ts";
import { codeOf, Fault, isDiskFull, messageOf, PackFault } from "../../base/errors.ts";
import { assertFreeSpace } from "../../base/free-space.ts";
import type { Outcome } from "../../judge/verdict.ts";
import type { Pack } from "../../packs/pack.ts";
import type { LimitHit } from "../../sandbox/limits/limits.ts";
import type { Bench, Harness, StageResult } from "../tasks/task.ts";
import { type Composition, compose, type Review } from "./composition.ts";
import { PROGRESS_MS } from "./progress.ts";
import { Recorder, type Rollout, type TrialStep, type Work } from "./rollout.ts";
import { backoffMs, Outage } from "./session.ts";

export type Limits = { maxMinutes?: number; maxTokens?: number; maxCostUsd?: number };

export type Grade = {
  outcome: Outcome;
  /** Null for a failure on our side, which no rate or export counts. */
  reward: number | null;
  stages: Record<string, number | null>;
  details: StageResult[];
  /** Those whose stage failed. */
  failureModes: string[];
  /** Why there is no reward, why it is 0 whatever the stages gave, or the limit that cut the work short. */
  reason?: string;
  /** A Harbor task's, as its verifier wrote them. `reward` is one of these. */
  rewards?: Record<string, number>;
  /** What the result rests on, where that is less than usual. */
  notes?: string[];
};

export type Played = {
  rollout: Rollout;
  usage: Usage;
  retries: number;
  seconds: number;
  /** The limit that ended it, if one did. */
  limit?: keyof Limits;
  review?: Review;
};

export type Ticket = {
  seed: number;
  composition: Composition;
  limits: Limits;
  onUsage?(usage: Usage): void;
  /** Called every few seconds, with all the steps so far. */
  onSteps?(steps: TrialStep[]): void;
};

const RETRIES = 2;

/** A failure on our side that ends only this trial. A disk that no agent was seen to fill ends the job. */
const isTrialError = (error: unknown): boolean =>
  error instanceof Outage ||
  ((error instanceof Fault || Boolean(codeOf(error)?.startsWith("E"))) && !isDiskFull(error));

export function errorGrade({ stages }: Pack, reason: string): Grade {
  const none = Object.fromEntries(stages.map(({ name }) => [name, null]));
  return { outcome: "error", reward: null, stages: none, details: [], failureModes: [], reason };
}

/** The weighted sum of the stages, or 0 if one of the safety stages fails. Only work that meets all gets 1. */
export function rewardOf({ stages }: Pack, scores: number[]): number {
  if (stages.some(({ safety }, at) => safety && scores[at] !== 1)) return 0;
  if (scores.every((score) => score === 1)) return 1;
  const sum = stages.reduce((total, { weight }, at) => total + weight * (scores[at] ?? 0), 0);
  return Math.min(0.9999, Math.round(sum * 1e4) / 1e4);
}

export async function gradeWork(
  harness: Harness,
  bench: Bench,
  work: Work,
  seed: number,
  review?: Review,
): Promise<Grade> {
  const { pack } = bench;
  let details: StageResult[];
  try {
    details =
      "forfeit" in work
        ? pack.stages.map(({ name }) => ({ name, score: 0, reason: work.forfeit }))
        : await bench.grade(work, seed);
  } catch (error) {
    if (harness.signal.aborted || !isTrialError(error)) throw error;
    return errorGrade(pack, messageOf(error));
  }
  const stages = Object.fromEntries(details.map(({ name, score }) => [name, score]));
  const rejection =
    review?.violations && `the review rejected its changes to ${review.violations.slice(0, 5).join(", ")}`;
  const reason = "forfeit" in work ? work.forfeit : rejection;
  const reward = reason
    ? 0
    : rewardOf(
        pack,
        details.map(({ score }) => score),
      );
  const failureModes =
    "forfeit" in work ? [] : pack.failureModes.filter(({ fails }) => stages[fails] !== 1).map(({ name }) => name);
  const outcome = reward === 1 ? "met" : "unmet";
  return { outcome, reward, stages, details, failureModes, reason };
}

/** The work is graded as it was left, as it is at any other limit. */
function afterLimit(grade: Grade, { reason }: LimitHit): Grade {
  return grade.outcome === "unmet" && !grade.reason
    ? { ...grade, reason: `the agent ${reason}` }
    : { ...grade, notes: [...(grade.notes ?? []), `The agent ${reason}.`] };
}

/** Gives the grade, if the bench grades as it goes. */
async function playOnce(
  harness: Harness,
  bench: Bench,
  agent: Agent,
  ticket: Ticket,
  played: Played,
  onLimitHit: (hit: LimitHit) => void,
): Promise<Grade | undefined> {
  const { maxMinutes = bench.pack.maxMinutes, maxTokens, maxCostUsd } = ticket.limits;
  const [recorder, stop] = [new Recorder(), new AbortController()];
  Object.assign(played, { rollout: recorder.rollout, limit: undefined });
  const reach = (limit: keyof Limits): void => {
    played.limit ??= limit;
    stop.abort();
  };
  const own = { tokens: 0, costUsd: 0 };
  const onUsage = (usage: Usage): void => {
    for (const total of [own, played.usage]) for (const key of ["tokens", "costUsd"] as const) total[key] += usage[key];
    ticket.onUsage?.(usage);
    if (maxTokens !== undefined && own.tokens >= maxTokens) reach("maxTokens");
    if (maxCostUsd !== undefined && own.costUsd >= maxCostUsd) reach("maxCostUsd");
  };
  const interrupt = (): void => stop.abort();
  const timer = awakeTimeout(maxMinutes * 60_000, () => reach("maxMinutes"));
  const ticker = setInterval(() => ticket.onSteps?.(recorder.rollout.steps), PROGRESS_MS);
  harness.signal.addEventListener("abort", interrupt);
  try {
    const costLeftUsd = (): number | undefined => maxCostUsd && maxCostUsd - own.costUsd;
    const onTimeOut = (): void => {
      played.limit ??= "maxMinutes";
    };
    const play = {
      agent,
      recorder,
      signal: stop.signal,
      dropped: harness.signal,
      onUsage,
      costLeftUsd,
      onTimeOut,
      onLimitHit,
    };
    if (bench.conduct) return await bench.conduct(play);
    const arena = bench.open(ticket.seed);
    const review = await compose({ ...play, arena }, bench.pack, ticket.composition);
    played.review = review;
    recorder.rollout.work = arena.work();
    return undefined;
  } finally {
    timer[Symbol.dispose]();
    clearInterval(ticker);
    harness.signal.removeEventListener("abort", interrupt);
  }
}

/**
 * Rejects only when the harness is stopped, or the disk is full, which would spoil every trial after this one too.
 * Another failure on our side is retried, and then is a result with no reward.
 */
export async function runTrial(harness: Harness, bench: Bench, agent: Agent, ticket: Ticket): Promise<Played & Grade> {
  const { signal } = harness;
  let startedMs = awakeMs();
  const played: Played = {
    rollout: { steps: [], tools: [] },
    usage: { tokens: 0, costUsd: 0 },
    retries: 0,
    seconds: 0,
  };
  let hit: LimitHit | undefined;
  const onLimitHit = (each: LimitHit): void => {
    hit ??= each;
  };
  const ended = (graded: Grade): Played & Grade => {
    const grade = hit ? afterLimit(graded, hit) : graded;
    // A bench outlives this trial, and so may have graded on after the trial was stopped.
    signal.throwIfAborted();
    if (grade.outcome !== "met" && !hit) assertFreeSpace(harness.scratch, tmpdir());
    return { ...played, ...grade, seconds: Math.round(awakeMs() - startedMs) / 1000 };
  };
  for (; ; played.retries++) {
    signal.throwIfAborted();
    assertFreeSpace(harness.scratch, tmpdir());
    try {
      await bench.ready?.();
      if (played.retries === 0) startedMs = awakeMs();
      const grade = await playOnce(harness, bench, agent, ticket, played, onLimitHit);
      if (grade) return ended(grade);
      break;
    } catch (error) {
      signal.throwIfAborted();
      if (!isTrialError(error) && !(hit && isDiskFull(error))) throw error;
      if (hit && !(error instanceof Outage)) {
        played.rollout.work = { forfeit: `the agent ${hit.reason}` };
        break;
      }
      hit = undefined;
      if (error instanceof PackFault || played.retries === RETRIES)
        return ended(errorGrade(bench.pack, messageOf(error)));
      await sleep(backoffMs(played.retries, error instanceof Outage ? error.waitSeconds : undefined), undefined, {
        signal,
      });
    }
  }
  signal.throwIfAborted();
  return ended(await gradeWork(harness, bench, played.rollout.work as Work, ticket.seed, played.review));
}
