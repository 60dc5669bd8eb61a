import { canonicalJson, type Digest, sha256 } from "../base/hash.ts";
import type { Budget, CheckSpecs, Milestone } from "./schema.ts";
import type { Scope } from "./scope.ts";

export type CommandCheck = CheckSpecs["command"] & { kind: "command" };
export type TestsCheck = CheckSpecs["tests"] & { kind: "tests" };
/** `cases` is the digest of the list of cases, not the file that they came from. */
export type CasesCheck = CheckSpecs["cases"] & { kind: "cases" };
export type Check = CommandCheck | TestsCheck | CasesCheck;

export type WrittenBy = "owner" | "agent" | "agent, approved by owner";

export type ItemStatus = "pass" | "fail" | "skip";

/** What calibration saw a check do on the untouched tree. */
export type Baseline = {
  /** True makes the check a regression guard. */
  met: boolean;
  /** Every test, test file or case, by id. */
  roll: [id: string, status: ItemStatus | "flaky"][];
  excused: string[];
  /** Runners are made to exit 0, so that a failing one does not keep the rest of the command from running. */
  keepGoing: boolean;
};

/** A frozen goal. What is particular to one machine is kept apart from it. */
export type Contract = {
  format: 1;
  goal: string;
  writtenBy: WrittenBy;
  /** The starting tree. */
  base: Digest;
  /** Where in the tree the commands run: "" for its root. */
  folder: string;
  build?: string;
  install?: string;
  /** Ignored paths that are copied at freeze, besides installed dependency folders. */
  dependencies: string[];
  checks: Check[];
  /** For each check, the digest of what each of its mounts held. */
  outsideData: Digest[][];
  milestones: Milestone[];
  scope: Scope;
  budget: Budget;
  /** The tree that is laid over the work for hidden checks. */
  hidden?: Digest;
  /** The tree with the known-good change made. */
  reference?: Digest;
  /** By check, in the same order. */
  baselines: Baseline[];
};

/** The digest of what the agent may know. Baselines are left out too, as they can differ from machine to machine. */
export function publicManifestHash({ hidden, reference, baselines, outsideData, checks, ...open }: Contract): Digest {
  const visible = checks.map((check) => (check.hidden ? { name: check.name, hidden: true } : check));
  return sha256(canonicalJson({ ...open, checks: visible }));
}

/** The shell command that a check runs, if it has one. */
export function commandOf(check: Check): string | undefined {
  return check.kind === "command" ? check.command : check.kind === "tests" ? check.tests : check.program;
}
