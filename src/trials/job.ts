// Runs a job's trials, some at a time, until each has its one result.
import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { Agent, Usage } from "../agents/agent.ts";
import { takingTurns } from "../base/concurrency.ts";
import { InputError } from "../base/errors.ts";
import { newId } from "../base/hash.ts";
import { redactAll, restoreAll } from "../base/secrets.ts";
import { storedPack } from "../packs/pack.ts";
import { sweep } from "../store/home.ts";
import { leaseHolder, takeLease } from "../store/lease.ts";
import type { Store } from "../store/store.ts";
import { type Bench, benchFor, type Harness } from "./bench.ts";
import { nameOf, playerFor } from "./player.ts";
import { progressWriter } from "./progress.ts";
import {
  addToJob,
  type Job,
  type JobPack,
  type JobSpec,
  ledgersOf,
  readJob,
  type Slot,
  sizeOf,
  slotsOf,
  TrialLedger,
} from "./records.ts";
import { type Grade, runTrial, type Ticket } from "./trial.ts";

export type Tally = { total: number; done: number; passed: number; errors: number; costUsd: number };

export type JobOptions = { concurrency: number; onProgress?(tally: Tally, slot?: Slot & Grade): void };

export type Table = { bench: Bench; agent: Agent };

export async function createJob({ store, secrets }: Harness, spec: JobSpec): Promise<Job> {
  const id = newId("job");
  await addToJob(store, id, {
    type: "job_created",
    ...spec,
    player: redactAll(spec.player, secrets),
  });
  return readJob(store, id);
}

export async function raiseCap(store: Store, job: Job, maxCostUsd: number): Promise<Job> {
  await addToJob(store, job.id, { type: "extended", maxCostUsd });
  return readJob(store, job.id);
}

/** By version. Rejects with an InputError if a pack or the agent cannot be used. */
export async function tablesFor(
  harness: Harness,
  packs: JobPack[],
  player: JobSpec["player"],
): Promise<Map<string, Table>> {
  const tables = new Map<string, Table>();
  for (const { version } of packs) {
    const bench = await benchFor(harness, await storedPack(version, harness.trees));
    tables.set(version, { bench, agent: await playerFor(restoreAll(player, harness.secrets), bench, harness.trees) });
    await bench.calibrate?.();
  }
  return tables;
}

async function holdJob({ store }: Harness, id: string): Promise<AsyncDisposable> {
  const holder = await leaseHolder(store, id);
  if (holder && !holder.alive) await store.leases.swap(id, holder.holder, null);
  const lease = await takeLease(store, id, "driver");
  if (lease) return lease;
  throw new InputError(`${id} is being run by another holdto process. Wait for it, or stop that.`);
}

function count(tally: Tally, { outcome }: Grade): void {
  tally.done++;
  tally.passed += Number(outcome === "met");
  tally.errors += Number(outcome === "error");
}

/**
 * Resolves when every trial has a result, the cost cap is reached or the harness is stopped. A trial that is cut short
 * has no result, though what it cost is kept, and is played afresh when the job is resumed.
 */
export async function runJob(
  outer: Harness,
  job: Job,
  tables: Map<string, Table>,
  { concurrency, onProgress }: JobOptions,
): Promise<void> {
  const { store } = outer;
  await using _lease = await holdJob(outer, job.id);
  sweep(outer);
  const tally: Tally = { total: sizeOf(job), done: 0, passed: 0, errors: 0, costUsd: 0 };
  const hasResult = new Map<string, boolean>();
  for await (const { id, result, costUsd } of ledgersOf(store, job)) {
    tally.costUsd += costUsd;
    if (result) count(tally, result);
    hasResult.set(id, result !== undefined);
  }
  onProgress?.(tally);

  const stop = new AbortController();
  const harness = { ...outer, signal: AbortSignal.any([outer.signal, stop.signal]) };
  setMaxListeners(0, harness.signal);
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    if (!harness.signal.aborted) failures.push(error);
    stop.abort();
  };
  const isSpent = (): boolean => tally.costUsd >= (job.maxCostUsd ?? Number.POSITIVE_INFINITY);

  async function take(slot: Slot): Promise<void> {
    const { bench, agent } = tables.get(slot.version) as Table;
    const ledger = hasResult.has(slot.id) ? await TrialLedger.read(store, slot) : new TrialLedger(store, slot);
    const inTurn = takingTurns();
    const onUsage = (usage: Usage): void => {
      if (usage.costUsd === 0) return;
      tally.costUsd += usage.costUsd;
      inTurn(() => ledger.add({ type: "usage", ...usage })).catch(fail);
      if (isSpent()) stop.abort();
    };
    const writeProgress = progressWriter(ledger, slot);
    const onSteps: Ticket["onSteps"] = (steps) => void inTurn(() => writeProgress(steps)).catch(fail);
    const { composition, limits } = job;
    const played = await runTrial(harness, bench, agent, {
      seed: slot.seed,
      composition,
      limits,
      onUsage,
      onSteps,
    }).finally(() => inTurn(async () => {}));
    const facts = {
      agent: nameOf(job.player),
      scripted: agent.kind === "script",
      composition,
      isolation: harness.sandbox.name,
    };
    if (await ledger.close({ ...slot, ...facts, ...played })) count(tally, played);
    onProgress?.(tally, { ...slot, ...played });
  }

  const slots = slotsOf(job);
  async function worker(): Promise<void> {
    for (let next = slots.next(); !next.done && !harness.signal.aborted && !isSpent(); next = slots.next()) {
      if (!hasResult.get(next.value.id)) await take(next.value).catch(fail);
      // Trials that never wait for anything would keep a signal from being heard.
      await setImmediate();
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, tally.total) }, worker));
  if (failures.length > 0) throw failures[0];
}
