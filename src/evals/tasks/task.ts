// What the two kinds of pack have in common.
import type { Agent, AgentToolchains, Task } from "../../agents/agent.ts";
import type { Denial } from "../../agents/denials.ts";
import type { Secrets } from "../../base/secrets.ts";
import type { Pack } from "../../packs/pack.ts";
import type { SandboxChoice } from "../../sandbox/choose.ts";
import type { Home } from "../../store/home.ts";
import type { Role } from "../../worlds/world.ts";
import type { Work } from "../trials/rollout.ts";
import type { Play } from "../trials/session.ts";
import type { Grade } from "../trials/trial.ts";

/** What every operation on trials is given. */
export type Harness = Home & {
  signal: AbortSignal;
  sandbox: SandboxChoice;
  /** Paths that no agent may see. */
  hidden: string[];
  toolchains(): AgentToolchains;
  /** Told once of each thing that an agent was denied. */
  onDenied?(denial: Denial): void;
  secrets: Secrets;
};

export type StageResult = { name: string; score: number; reason: string; output?: string };

/** Where one session takes place. */
export type Seat = Omit<Task, "brief" | "signal" | "onStep" | "onUsage"> &
  AsyncDisposable & {
    /** Takes what the session has done into the trial. The agent is dead by now. */
    keep(): Promise<void>;
  };

/** What a reviewer is shown. `violations` are the changes for which the work is rejected. */
export type Changes = { text: string; violations: string[] };

/** One trial's workspace or world. */
export interface Arena {
  work(): Work;
  /** `needsFolder`: the agent is a program, which must start somewhere even in a world. */
  seat(role: Role, session: number, needsFolder: boolean): Promise<Seat>;
  changes(): Promise<Changes>;
}

/** One version of a pack, ready for any number of trials. */
export interface Bench {
  pack: Pack;
  /** A new workspace or world, or one that goes on from `work`. */
  open(seed: number, work?: Work): Arena;
  /** Tries the stages, if grading has not yet. Rejects with an InputError when one cannot be used. */
  calibrate?(): Promise<unknown>;
  /** Rejects with a Fault only for a failure that is not the work's doing. */
  grade(work: Exclude<Work, { forfeit: string }>, seed: number): Promise<StageResult[]>;
  /** Why no trial can be played here. Its trials are errors, and the job's other packs go on. */
  refusal?: string;
  /** Comes before each trial, and off its clock. Rejects with a PackFault if the pack is not fit to be played. */
  ready?(): Promise<unknown>;
  /** For a pack that is graded as it is played: takes the place of `open` and `grade`. */
  conduct?(play: Omit<Play, "arena">): Promise<Grade>;
  /** The oracle, or a failure mode. */
  scripted(path: string): Agent["work"];
}

export async function benchFor(harness: Harness, pack: Pack): Promise<Bench> {
  if (pack.harbor) return (await import("./harbor/task.ts")).harborBench(harness, pack, pack.harbor);
  return pack.kind === "work"
    ? (await import("./world/task.ts")).worldBench(harness, pack)
    : (await import("./workspace/task.ts")).isolatedBench(harness, pack);
}
