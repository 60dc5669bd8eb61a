import { Cleanup } from "../base/concurrency.ts";
import { Fault, messageOf } from "../base/errors.ts";
import { assertFreeSpace } from "../base/free-space.ts";
import type { Digest } from "../base/hash.ts";
import type { Baseline, Check, Contract, Measure } from "../contract/contract.ts";
import type { LimitHit } from "../sandbox/limits/limits.ts";
import { reportingLimits } from "../sandbox/limits/reporting.ts";
import { type BuiltTree, buildTree } from "./built-tree.ts";
import { runCheck, traitsOf } from "./checks/kinds.ts";
import type { Frozen } from "./frozen.ts";
import type { BuildFailure } from "./install.ts";
import type { CheckResult } from "./verdict.ts";

/** By check, in the contract's order. Null: it was not run. */
export type Results = (CheckResult | null)[];

export type JudgeOptions = {
  /** The index of the milestone that the work is at; the first by default. */
  milestone?: number;
  /** Runs just these checks, by index and in this order, whatever the milestones say. */
  only?: number[];
  /** By check, the best that a metric has measured so far. */
  records?: (Measure | undefined)[];
  /** Wraps each check that is due. What it returns is the check's result. */
  around?(run: () => Promise<CheckResult>, check: Check, index: number): Promise<CheckResult>;
};

export function buildFailureResult({ reason, output }: BuildFailure): CheckResult {
  return { outcome: "unmet", score: 0, reason, failures: [], output };
}

/** A check whose command hit a resource limit is unmet for that reason, whatever it decided. */
function overLimit({ reason }: LimitHit, result?: CheckResult): CheckResult {
  const { failures = [], output = "" } = result ?? {};
  return { outcome: "unmet", score: 0, reason: `it ${reason}`, failures, output };
}

/** How many milestones, from the first, have every proof `holding`. */
export function milestonesHolding({ checks, milestones }: Contract, holding: (index: number) => boolean): number {
  const holds = (name: string): boolean => holding(checks.findIndex((check) => check.name === name));
  const first = milestones.findIndex(({ proofs }) => !proofs.every(holds));
  return first < 0 ? milestones.length : first;
}

/**
 * The indexes of the checks to run, given the `results` so far. Visible checks go first, but a slow one only once the
 * milestones before its own hold. Hidden ones run only when the visible checks hold up to the `active` milestone, and
 * then for as many milestones as have their visible checks met.
 */
function* dueChecks(contract: Contract, active: number, results: Results): Generator<number> {
  const { checks, milestones } = contract;
  const holding = (): number =>
    milestonesHolding(contract, (index) => checks[index]?.hidden || results[index]?.outcome === "met");
  for (const [at, { proofs }] of milestones.entries()) {
    const isDue = holding() >= at;
    for (const [index, check] of checks.entries()) {
      if (!results[index] && proofs.includes(check.name) && !check.hidden && (isDue || !traitsOf(check).isSlow))
        yield index;
    }
  }
  const reached = holding();
  if (reached <= active || results.some((result) => result?.outcome === "error")) return;
  const due = new Set(milestones.slice(0, reached).flatMap(({ proofs }) => proofs));
  for (const [index, check] of checks.entries()) if (check.hidden && due.has(check.name)) yield index;
}

/**
 * Runs a contract's checks on a stored tree, which is taken as it is: `rebuild` applies the scope. The tree is built
 * once, when the first check runs. A fault on our side is a result too; only an abort, a bug or `around` rejects.
 */
export async function judgeTree(frozen: Frozen<Contract>, tree: Digest, options: JudgeOptions = {}): Promise<Results> {
  const { resources, contract } = frozen;
  const { milestone = 0, only, records = [], around = (run) => run() } = options;
  await using cleanup = new Cleanup();
  let built: Promise<BuiltTree> | undefined;
  let hit: LimitHit | undefined;
  const sandbox = reportingLimits(resources.sandbox, (each) => {
    hit ??= each;
  });

  async function run(check: Check, index: number): Promise<CheckResult> {
    try {
      built ??= buildTree({ ...frozen, resources: { ...resources, sandbox } }, tree).then((ready) =>
        cleanup.use(ready),
      );
      const { failure, contextFor } = await built;
      if (failure) {
        if (!hit) assertFreeSpace(resources.scratch);
        return buildFailureResult(failure);
      }
      hit = undefined;
      const result = await runCheck(
        check,
        await contextFor(check),
        contract.baselines[index] as Baseline,
        records[index],
      );
      if (hit) return overLimit(hit, result);
      if (result.outcome === "unmet") assertFreeSpace(resources.scratch);
      return result;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      if (hit) return overLimit(hit);
      return { outcome: "error", score: null, reason: messageOf(error), failures: [], output: "" };
    }
  }

  const results: Results = contract.checks.map(() => null);
  for (const index of only ?? dueChecks(contract, milestone, results)) {
    const check = contract.checks[index] as Check;
    results[index] = await around(() => run(check, index), check, index);
  }
  return results;
}
