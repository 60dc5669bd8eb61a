import { Cleanup } from "../base/concurrency.ts";
import { Fault, messageOf } from "../base/errors.ts";
import { assertFreeSpace } from "../base/free-space.ts";
import type { Digest } from "../base/hash.ts";
import type { Baseline, Check, Contract } from "../contract/contract.ts";
import type { LimitHit } from "../sandbox/limits/limits.ts";
import { reportingLimits } from "../sandbox/limits/reporting.ts";
import { runCheck } from "./checks/kinds.ts";
import { type Frozen, type Setback, type Stage, stage } from "./stage.ts";
import type { CheckResult, Measure } from "./verdict.ts";

/** By check, in the contract's order. Null: it was not run. */
export type Results = (CheckResult | null)[];

export type Decider = (check: Check, index: number) => Promise<CheckResult>;

export function setbackResult({ reason, output }: Setback): CheckResult {
  return { outcome: "unmet", score: 0, reason, failures: [], output };
}

/** Whatever a check made of a command that hit a limit, it is unmet, and for that reason. */
function overLimit({ reason }: LimitHit, result?: CheckResult): CheckResult {
  const { failures = [], output = "" } = result ?? {};
  return { outcome: "unmet", score: 0, reason: `it ${reason}`, failures, output };
}

/**
 * Decides checks on one tree, one at a time. A fault on our side is a result too; only an abort or a bug rejects.
 * `records` has, by check, the best that a metric has measured so far.
 */
export function deciderFor(
  frozen: Frozen<Contract>,
  subject: Digest,
  records: (Measure | undefined)[] = [],
): Decider & AsyncDisposable {
  const cleanup = new Cleanup();
  let staged: Promise<Stage> | undefined;
  let hit: LimitHit | undefined;
  const sandbox = reportingLimits(frozen.lab.sandbox, (each) => {
    hit ??= each;
  });
  const decide: Decider = async (check, index) => {
    try {
      staged ??= stage({ ...frozen, lab: { ...frozen.lab, sandbox } }, subject).then((ready) => cleanup.use(ready));
      const { setback, siteFor } = await staged;
      if (setback) {
        if (!hit) assertFreeSpace(frozen.lab.scratch);
        return setbackResult(setback);
      }
      hit = undefined;
      const result = await runCheck(
        check,
        await siteFor(check),
        frozen.contract.baselines[index] as Baseline,
        records[index],
      );
      if (hit) return overLimit(hit, result);
      if (result.outcome === "unmet") assertFreeSpace(frozen.lab.scratch);
      return result;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      if (hit) return overLimit(hit);
      return { outcome: "error", score: null, reason: messageOf(error), failures: [], output: "" };
    }
  };
  return Object.assign(decide, { [Symbol.asyncDispose]: () => cleanup[Symbol.asyncDispose]() });
}

/** How many milestones, from the first, have every proof `holding`. */
export function milestonesHolding({ checks, milestones }: Contract, holding: (index: number) => boolean): number {
  const holds = (name: string): boolean => holding(checks.findIndex((check) => check.name === name));
  const first = milestones.findIndex(({ proofs }) => !proofs.every(holds));
  return first < 0 ? milestones.length : first;
}

/**
 * Runs the visible checks, but a built-in proof, which can take a minute, only once the milestones before its own hold.
 * Hidden ones run only when the visible proofs hold up to the `active` milestone, and then for as many milestones as
 * have their visible proofs.
 */
export async function judge(contract: Contract, active: number, decide: Decider): Promise<Results> {
  const { checks, milestones } = contract;
  const results: Results = checks.map(() => null);
  const holding = (): number =>
    milestonesHolding(contract, (index) => checks[index]?.hidden || results[index]?.outcome === "met");
  for (const [at, { proofs }] of milestones.entries()) {
    const isDue = holding() >= at;
    for (const [index, check] of checks.entries()) {
      if (proofs.includes(check.name) && !check.hidden && (isDue || check.kind !== "builtin"))
        results[index] ??= await decide(check, index);
    }
  }
  const reached = holding();
  if (reached <= active || results.some((result) => result?.outcome === "error")) return results;
  const due = new Set(milestones.slice(0, reached).flatMap(({ proofs }) => proofs));
  for (const [index, check] of checks.entries()) {
    if (check.hidden && due.has(check.name)) results[index] = await decide(check, index);
  }
  return results;
}

/** Whether every check is met on `subject`, which has the agent's tests in it. The visible ones go first, as in any judging. */
export async function allChecksHold(frozen: Frozen<Contract>, subject: Digest): Promise<boolean> {
  const baselines = frozen.contract.baselines.map(({ doctests, ...rest }) => rest);
  await using decide = deciderFor({ ...frozen, contract: { ...frozen.contract, baselines } }, subject);
  return (await judge(frozen.contract, 0, decide)).every((result) => result?.outcome === "met");
}
