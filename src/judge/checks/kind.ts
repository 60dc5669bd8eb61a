import type { Baseline, Check, ItemStatus } from "../../contract/contract.ts";
import type { CheckSite } from "../site.ts";
import type { CheckResult, Level, Measure } from "../verdict.ts";

export type Item = {
  status: ItemStatus;
  message?: string;
  /** For a skip: the frozen source decides it, and not the product. */
  isWritten?: boolean;
};

/** What one run of a check showed, before anything is made of it. */
export type Observation = {
  /** The tests, test files or cases, by id. A command is one item. */
  items: Map<string, Item>;
  /** Null when it timed out. */
  code: number | null;
  /** As in "exited with status 1". */
  ending: string;
  output: string;
};

export interface CheckKind<C extends Check = Check, O extends Observation = Observation> {
  level: Level;
  /** Rejects only for a fault on our side. Whatever the candidate does is an observation. */
  observe(check: C, site: CheckSite, keepGoing: boolean): Promise<O>;
  /** The items that this check never asks for, given the frozen roll. */
  excuses(check: C, roll: Baseline["roll"]): string[];
  decide(check: C, seen: O, baseline: Omit<Baseline, "met">): CheckResult;
  /** For a kind that one observation cannot decide. `record` is the best that the run has measured so far. */
  judge?(check: C, site: CheckSite, baseline: Baseline, record?: Measure): Promise<CheckResult>;
}

/** An unmet check never scores as high as a met one. */
const MAX_WHILE_UNMET = 0.99;

/** Of what failed at freeze, the share that now passes, less anything newly broken. */
export function partialScore(fixed: number, broken: number, failedAtFreeze: number): number {
  return failedAtFreeze === 0 ? 0 : Math.min(MAX_WHILE_UNMET, Math.max(0, (fixed - broken) / failedAtFreeze));
}
