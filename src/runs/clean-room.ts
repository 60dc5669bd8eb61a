// In a clean room, the agent cannot take its work from the history, from an old build or from the network.
import type { Agent, AgentSpec, Task } from "../agents/agent.ts";
import { InputError } from "../base/errors.ts";
import type { SandboxChoice } from "../sandbox/choose.ts";
import type { RunState } from "./state.ts";

export function assertRoomCanBeClean(sandbox: SandboxChoice): void {
  if (sandbox.name === "none")
    throw new InputError(
      "--clean-room needs a sandbox, or the agent could read your checkout. `holdto doctor` says how to get one; --worktree works without.",
    );
}

export function gapInCleanRoom(spec: AgentSpec): string | undefined {
  return "command" in spec && !spec.allowHosts
    ? "The agent keeps the network, as holdto cannot tell where a command's model is. Name that with --allow-host, and it reaches no other host."
    : undefined;
}

/** The copy covers the checkout, but git's folders may lie outside that. */
export function confinement(
  { origin }: RunState,
  { kind }: Agent,
  secrets: string[],
  machinery: string[] = [],
): Pick<Task, "secrets" | "allowHosts"> {
  if (!origin.cleanRoom) return { secrets };
  return { secrets: [...secrets, ...machinery], allowHosts: kind === "command" ? undefined : [] };
}
