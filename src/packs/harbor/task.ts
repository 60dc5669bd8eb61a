// A Harbor task as it is stored: every default and fallback is settled, and every folder is a tree.
import type { Digest } from "../../base/hash.ts";
import type { Healthcheck } from "./schema.ts";

/** For a step's `setup.sh`, which has no time-out of its own. */
export const SET_UP_SECONDS = 1800;

export type Variables = Record<string, string>;

/** The hosts that can be reached. */
export type Reach = "public" | string[];

export type EnvironmentSpec = {
  /** A folder with a Dockerfile, and its name in the task; or an image. */
  source: { tree: Digest; label: string } | { name: string };
  /** With no Dockerfile to take them, the files of environment/ go into the working directory, as root's. */
  files?: Digest;
  buildSeconds: number;
  workdir?: string;
  env: Variables;
  cpus?: number;
  memoryMb?: number;
  gpu: boolean;
  reach: Reach;
  healthcheck?: Healthcheck;
};

export type Artifact = { source: string; exclude: string[] };

export type Phase = { seconds?: number; user?: string; reach: Reach };

export type Verifier = Phase & {
  seconds: number;
  env: Variables;
  collect: { command: string; seconds: number; user?: string }[];
  /** A shared verifier gets `tests`. A separate one has them in its image, and gets only the `artifacts`. */
  place: { tests: Digest } | { environment: EnvironmentSpec; artifacts: Artifact[] };
};

export type TaskStep = {
  name: string;
  /** Is copied into the working directory first. */
  workdir?: Digest;
  healthcheck?: Healthcheck;
  agent: Phase;
  solution?: Digest;
  verifier: Verifier;
  minReward?: Record<string, number>;
};

export type HarborTask = {
  environment: EnvironmentSpec;
  solutionEnv: Variables;
  steps: TaskStep[];
  strategy: "mean" | "final";
  rewardKey?: string;
};

/** A task that could not be read is kept too, so that its job can say why its trials are errors. */
export type Harbor = HarborTask | { fault: string };
