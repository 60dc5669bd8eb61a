// In a clean room, the agent cannot take its work from the history, from an old build or from the network.
import type { Agent, Task } from "../agents/agent.ts";
import { InputError } from "../base/errors.ts";
import type { SandboxChoice } from "../sandbox/choose.ts";
import type { RunState } from "./state.ts";

export function assertRoomCanBeClean(sandbox: SandboxChoice): void {
  if (sandbox.name === "none")
    throw new InputError(
      "--clean-room needs a sandbox, or the agent could read your checkout. `holdto doctor` says how to get one; --worktree works without.",
    );
}

export function gapInCleanRoom({ name, kind }: Agent): string | undefined {
  return kind === "model"
    ? undefined
    : `The agent (${name}) keeps the network, to reach its model. With --agent model:PROVIDER/ID, a clean room has none.`;
}

/** The copy covers the checkout, but git's folders may lie outside that. */
export function confinement(
  { origin }: RunState,
  secrets: string[],
  machinery: string[] = [],
): Pick<Task, "secrets" | "offline"> {
  return origin.cleanRoom ? { secrets: [...secrets, ...machinery], offline: true } : { secrets };
}
