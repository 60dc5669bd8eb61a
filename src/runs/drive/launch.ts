// One turn of an agent, in any role, held to the run's budget.
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, Ending, Task } from "../../agents/agent.ts";
import { takingTurns } from "../../base/concurrency.ts";
import { reportingLimits } from "../../sandbox/limits/reporting.ts";
import { spentLimit, wallMsLeft } from "../state/budget.ts";
import type { Run } from "../state/ledger.ts";
import { isCatchingUp } from "../state/suspension.ts";
import { WATCH_MS } from "../state/watch-owner.ts";

/** After its run has stopped, an agent gets this long to end its turn, which is when clients report what it cost. */
const FAREWELL_MS = 15_000;
const MAX_DENIALS = 100;
const FIRST_WAIT_SECONDS = 5;
const LONGEST_WAIT_SECONDS = 300;

export type Assignment = Omit<Task, "scratch" | "costLeftUsd" | "onStep" | "onUsage">;

/** The turn is cut short when a limit is reached or the run has stopped. */
export async function launch(run: Run, agent: Agent, assignment: Assignment): Promise<Ending> {
  const { referee, state } = run;
  const stop = new AbortController();
  let isOverLimit = false;
  let stoppedSince: number | undefined;
  const enforce = (): void => {
    if (isCatchingUp(run)) return;
    const running = run.state.status === "running";
    stoppedSince = running ? undefined : (stoppedSince ?? Date.now());
    if (running ? spentLimit(run.state) : Date.now() - (stoppedSince as number) > FAREWELL_MS) stop.abort();
  };
  const timer = setInterval(enforce, WATCH_MS);
  const recordInTurn = takingTurns();
  const recordings: Promise<unknown>[] = [];
  const record = (write: () => Promise<void>): void => {
    const recording = recordInTurn(write);
    recording.catch(() => stop.abort());
    recordings.push(recording);
  };
  try {
    const ending = await agent.work({
      ...assignment,
      sandbox: reportingLimits(assignment.sandbox, ({ reason }) => {
        isOverLimit = true;
        referee.tell({ type: "note", text: `The agent was stopped: it ${reason}.` });
        record(async () => void (await run.record(() => [{ type: "over_limit", reason }])));
      }),
      scratch: referee.scratch,
      costLeftUsd: state.budget.maxCostUsd && state.budget.maxCostUsd - state.spent.costUsd,
      signal: AbortSignal.any([stop.signal, assignment.signal]),
      onStep: (step) => referee.tell({ type: "step", step }),
      onDenied: (denial) =>
        record(async () => {
          const { denied } = run.state;
          if (denied.length >= MAX_DENIALS || denied.some(({ what }) => what === denial.what)) return;
          await run.record(() => [{ type: "denied", ...denial }]);
          referee.tell({ type: "note", text: denial.text });
        }),
      onUsage: (usage) =>
        record(async () => {
          referee.tell({ type: "spent", state: await run.record(() => [{ type: "usage", ...usage }]) });
          enforce();
        }),
    });
    // A program that was ended at a cap has had its turn, whatever its output looks like.
    return isOverLimit && agent.kind !== "model" ? { outcome: "finished" } : ending;
  } finally {
    clearInterval(timer);
    await Promise.all(recordings);
  }
}

export async function waitOut(
  run: Run,
  { reason, retryAfterSeconds }: Extract<Ending, { outcome: "unavailable" }>,
  outages: number,
  signal: AbortSignal,
): Promise<void> {
  const backoff = Math.min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2 ** outages);
  const seconds = Math.max(1, retryAfterSeconds ?? backoff);
  run.referee.tell({ type: "note", text: `${reason}\nWaiting ${Math.ceil(seconds)} s. This spends no attempt.` });
  const until = Date.now() + seconds * 1000;
  while (Date.now() < until && run.state.status === "running" && (isCatchingUp(run) || wallMsLeft(run.state) > 0))
    await sleep(WATCH_MS, undefined, { signal });
}
