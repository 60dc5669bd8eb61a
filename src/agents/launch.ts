// What runs and trials share in launching an agent.
import type { LimitHit } from "../sandbox/limits/limits.ts";
import { reportingExec, reportingLimits } from "../sandbox/limits/reporting.ts";
import { type Agent, type Ending, isOnMachine, type Turn } from "./agent.ts";

const LONGEST_WAIT_SECONDS = 300;

/** `onLimitHit` is called whenever a command of the agent's hits a cap on memory, processes or disk. */
export async function launchAgent(agent: Agent, turn: Turn, onLimitHit: (hit: LimitHit) => void): Promise<Ending> {
  let isOverLimit = false;
  const onHit = (hit: LimitHit): void => {
    isOverLimit = true;
    onLimitHit(hit);
  };
  const ending = await agent.work(
    isOnMachine(turn)
      ? { ...turn, openShell: async (needs) => reportingExec(await turn.openShell(needs), onHit) }
      : { ...turn, sandbox: reportingLimits(turn.sandbox, onHit) },
  );
  // A program that was ended at a cap has had its turn, whatever its output looks like.
  return isOverLimit && agent.kind !== "model" ? { outcome: "finished" } : ending;
}

/** How long to wait after a number of failures in a row: `firstSeconds`, doubled for each, up to five minutes. */
export function backoffSeconds(failures: number, firstSeconds: number): number {
  return Math.min(LONGEST_WAIT_SECONDS, firstSeconds * 2 ** failures);
}
