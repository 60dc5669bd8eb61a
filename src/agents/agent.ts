import type { Ending, Step, Usage } from "../clients/client.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Toolset } from "../tools/toolset.ts";

export type { Ending, Step, Usage };

/** One turn for an agent. */
export type Task = {
  brief: string;
  workspace: string;
  /** The path at which the agent finds the workspace, where the sandbox allows. */
  shownAt?: string;
  /** Where in the workspace it starts: "" for the root. */
  folder: string;
  readOnly?: boolean;
  toolset: Toolset;
  sandbox: Sandbox;
  scratch: string;
  /** Host paths that the agent must not see. */
  secrets: string[];
  /** Paths that it may write to, without its writes reaching the user: git's folders and hooks. */
  shielded: string[];
  gpu?: boolean;
  costLeftUsd?: number;
  /** Ends the agent and all that it started. */
  signal: AbortSignal;
  onStep(step: Step): void;
  /** Gets what was spent since the last call. */
  onUsage(usage: Usage): void;
};

export interface Agent {
  name: string;
  /** Which budgets can be enforced on it. */
  reports: { cost: boolean; tokens: boolean };
  /** Resolves once the agent and all that it started are gone. */
  work(task: Task): Promise<Ending>;
}

/** An agent as the user names it. It is kept with a run, so that the run can be resumed. */
export type AgentSpec =
  { command: string } | { client: string; model?: string; args?: string[]; skipPermissions?: boolean };
