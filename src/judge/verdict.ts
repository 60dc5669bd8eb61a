import type { Digest } from "../base/hash.ts";
import type { Measure, WrittenBy } from "../contract/contract.ts";
import type { Gap } from "../sandbox/sandbox.ts";

export type Outcome = "met" | "unmet" | "error";

/** Whether a check decided outside the candidate's process, or inside it, where the candidate can subvert it. */
export type Level = "black-box" | "in-process";

export type CheckVerdict = {
  name: string;
  outcome: Outcome | "not_run";
  score: number | null;
  reason: string;
  level: Level;
  hidden: boolean;
};

/** The judge's answer for one contract and one subject. It holds nothing that the agent may not see. */
export type Verdict = {
  outcome: Outcome;
  score: number | null;
  contract: Digest;
  subject: Digest;
  checks: CheckVerdict[];
  leftOut: string[];
  carried: string[];
  /** `notIsolated` is what the judge's back end cannot keep apart, and is there only if there is such a thing. */
  isolation: { judge: string; agent: string; notIsolated?: Gap[] };
  writtenBy: WrittenBy;
};

export type Failure = { id: string; message?: string };

/** All that is known of one check's run. For a hidden check, it is the owner's alone. */
export type CheckResult = {
  outcome: Outcome;
  score: number | null;
  reason: string;
  failures: Failure[];
  output: string;
  /** An object: a PNG of the page. */
  screenshot?: Digest;
  /** Set for a metric's new best. */
  measure?: Measure;
};
