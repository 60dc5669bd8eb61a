import type { Mount, Sandbox } from "../sandbox/sandbox.ts";
import type { ToolDefinition, Toolset } from "../tools/toolset.ts";
import type { Client, Ending, Step, Usage } from "./clients/client.ts";
import type { Denial, DenialWatch } from "./denials.ts";
import type { Enclosure, Needs } from "./enclosure.ts";
import type { ModelSpec } from "./model/endpoint.ts";

export type { Ending, Step, Usage };

/** What the user allows an agent, where that is not the default. */
export type Access = {
  /** Its network has only its model and these hosts. */
  allowHosts?: string[];
  /** Absolute paths that it can read too. */
  read?: string[];
  /** The user's own MCP servers and connectors that stay on. */
  mcp?: string[];
};

/** The tools on the user's PATH, as the judge has them. */
export type AgentToolchains = {
  folders: string[];
  env: Record<string, string>;
  packages?: string[];
  /** Files in those folders that hold secrets. */
  secretFiles?: string[];
};

/** One turn for an agent. */
export type Task = Access & {
  brief: string;
  workspace: string;
  /** The path at which the agent finds the workspace, where the sandbox allows. */
  shownAt?: string;
  /** Where in the workspace it starts: "" for the root. */
  folder: string;
  readOnly?: boolean;
  toolset: Toolset;
  /** The work is done through the toolset alone, which a client gets over MCP. */
  toolsOnly?: boolean;
  /** It reaches its model alone, unless there are `allowHosts`. */
  offline?: boolean;
  toolchains?: AgentToolchains;
  /** The project's .npmrc, from where the agent cannot change it. */
  projectNpmrc?: string;
  env?: Record<string, string>;
  /** In a trial: who the agent is, which of the pack's sessions this is, and something that is that trial's alone. */
  role?: string;
  session?: number;
  trial?: object;
  /** An earlier session has done work, which is graded even if this one's brief is refused or gets no answer. */
  followsWork?: boolean;
  sandbox: Sandbox;
  scratch: string;
  /** Host paths that the agent must not see. */
  secrets: string[];
  /** The checkout's ignored files that the workspace lacks, by their absolute paths. */
  ignored?: string[];
  /** Laid over all else. */
  mounts?: Mount[];
  gpu?: boolean;
  /** For a task with a machine of its own, which then takes the place of the sandbox and the workspace. */
  enclose?(needs: Needs): Promise<Enclosure>;
  costLeftUsd?: number;
  /** Ends the agent and all that it started. */
  signal: AbortSignal;
  onStep(step: Step): void;
  /** Gets each file, variable and host that the agent wanted and did not have. */
  onDenied?(denial: Denial): void;
  denials?: DenialWatch;
  /** Gets what was spent since the last call. */
  onUsage(usage: Usage): void;
  /** Gets the whole turn again, from a client whose own record is fuller than what it printed. */
  onRecord?(steps: Step[]): void;
  /** Gets the tools that the model is offered, where those are known. */
  onTools?(tools: ToolDefinition[]): void;
};

export interface Agent {
  name: string;
  /** A model is called from this process. A client and a command are programs in the sandbox. */
  kind: "model" | "client" | "command" | "script";
  /** Which budgets can be enforced on it. */
  reports: { cost: boolean; tokens: boolean };
  /** What a client must reach from its sandbox to call its model, each as HOST:PORT. */
  modelHosts?(): Promise<string[]>;
  /** The user's limit on its network. */
  allowHosts?: string[];
  /** What of this host it must bring to a task's own machine. `files` are absolute. */
  brings?: { client?: Client; program?: string; files: string[] } & Pick<Access, "read" | "mcp">;
  /** Resolves once the agent and all that it started are gone. */
  work(task: Task): Promise<Ending>;
}

/** An agent as the user names it. It is kept with a run, so that the run can be resumed. */
export type AgentSpec = (
  | { command: string }
  | { client: string; model?: string; args?: string[]; skipPermissions?: boolean }
  | ModelSpec
) &
  Access & {
    /** Variables that it gets too, each as NAME=VALUE, or as a NAME to copy. */
    env?: string[];
  };
