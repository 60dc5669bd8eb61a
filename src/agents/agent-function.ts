import type { ToolDefinition } from "../tools/toolset.ts";

export type ToolResult = { output: string; failed: boolean };

/** One turn of an agent that is a function. */
export type AgentTurn = {
  /** The goal, what fails so far, the scope and the budget. */
  brief: string;
  /** What `call` takes, ready to be given to a model. In a workspace, they run in the agent's sandbox. */
  tools: ToolDefinition[];
  /** A tool that fails, or refuses its input, gives `failed`. Rejects once the turn is over. */
  call(tool: string, input?: unknown): Promise<ToolResult>;
  /** Records a message of the agent's. */
  say(text: string): void;
  /** Counts what was spent since the last report against the budget. */
  reportUsage(usage: { tokens?: number; costUsd?: number }): void;
  /** Aborts when a limit is reached or the caller stops. The turn is then over, whether or not the function returns. */
  signal: AbortSignal;
};

/** The work is judged when it returns. If it throws, that is an `error`, and not a failed attempt. */
export type AgentFunction = (turn: AgentTurn) => unknown;
