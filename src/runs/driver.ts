// Launches the agent, judges what it did, and briefs it again, until the run ends.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, AgentSpec, Ending } from "../agents/agent.ts";
import { findLoadables } from "../agents/shields.ts";
import { takingTurns } from "../base/concurrency.ts";
import { Fault, InputError } from "../base/errors.ts";
import type { Budget } from "../contract/schema.ts";
import { assertPresent } from "../store/snapshot.ts";
import { agentTools } from "./agent-tools.ts";
import { promoteIfAsked, readWork, scoreWork, standingVerdict } from "./attempts.ts";
import { briefFor } from "./brief.ts";
import { spentLimit, wallMsLeft } from "./budget.ts";
import { RunEnded } from "./ended.ts";
import type { Run } from "./ledger.ts";
import { sweep } from "./referee.ts";
import { type FrozenRun, frozenOf } from "./setting.ts";
import { endLaunch, exhaustion, takeTurn } from "./settle.ts";
import { isVerified, type RunState, type ScoredAttempt, workFolder } from "./state.ts";
import { resume } from "./verbs.ts";
import { WATCH_MS, watchOwner } from "./watch-owner.ts";

export type Driving = { agent: Agent; spec: AgentSpec; answer?: string };

/** After its run has stopped, an agent gets this long to end its turn, which is when clients report what it cost. */
const FAREWELL_MS = 15_000;
const FIRST_WAIT_SECONDS = 5;
const LONGEST_WAIT_SECONDS = 300;

/** Refuses a launch that could not be held to its budget, or could not write its workspace. */
export function assertDrivable(agent: Agent, budget: Budget, workspace: string, isolated: boolean): void {
  const blind = (what: string, key: string): InputError =>
    new InputError(
      `${key} could never fire, because the agent (${agent.name}) reports no ${what}. Remove it, and limit the run with ${agent.reports.tokens ? "--max-tokens, " : ""}--max-attempts or --max-wall-minutes.`,
    );
  if (budget.maxCostUsd !== undefined && !agent.reports.cost) throw blind("cost", "--max-cost-usd (maxCostUsd)");
  if (budget.maxTokens !== undefined && !agent.reports.tokens) throw blind("tokens", "--max-tokens (maxTokens)");
  const owner = statSync(workspace, { throwIfNoEntry: false })?.uid;
  if (isolated && process.getuid?.() === 0 && owner) {
    throw new InputError(
      `${workspace} belongs to user ${owner}, and in the sandbox root has no power over other users' files. Run holdto as that user.`,
    );
  }
}

/** One turn of the agent, cut short when a limit is reached or its run has stopped. */
async function launch(
  run: Run,
  frozen: FrozenRun & { signal: AbortSignal },
  { agent, spec }: Driving,
): Promise<Ending> {
  const { referee } = run;
  const { contract, host, lab } = frozen;
  assertPresent(workFolder(run.state));
  const state = await run.record(() => [
    { type: "agent_launched", agent: spec, loadables: findLoadables(workFolder(run.state)) },
  ]);
  referee.tell({ type: "launched", state, agent: agent.name });

  const stop = new AbortController();
  let stoppedSince: number | undefined;
  const enforce = (): void => {
    const running = run.state.status === "running";
    stoppedSince = running ? undefined : (stoppedSince ?? Date.now());
    if (running ? spentLimit(run.state) : Date.now() - (stoppedSince as number) > FAREWELL_MS) stop.abort();
  };
  const timer = setInterval(enforce, WATCH_MS);
  const [recordInTurn, scoreInTurn] = [takingTurns(), takingTurns()];
  const recordings: Promise<unknown>[] = [];
  const score = (): Promise<ScoredAttempt> =>
    scoreInTurn(async () => {
      const work = await readWork(run, frozen);
      return isVerified(run.state) ? standingVerdict(run.state, work) : scoreWork(run, frozen, work, lab.sandbox.name);
    });
  try {
    return await agent.work({
      brief: await briefFor(run),
      workspace: workFolder(state),
      shownAt: host.workspace,
      folder: contract.folder,
      toolset: agentTools(run, score),
      sandbox: lab.sandbox,
      scratch: referee.scratch,
      secrets: host.secrets,
      shielded: state.worktree ? [] : (host.repository?.machinery ?? []),
      gpu: contract.checks.some(({ gpu }) => gpu),
      costLeftUsd: state.budget.maxCostUsd && state.budget.maxCostUsd - state.spent.costUsd,
      signal: AbortSignal.any([stop.signal, frozen.signal]),
      onStep: (step) => referee.tell({ type: "step", step }),
      onUsage(usage) {
        const recording = recordInTurn(async () => {
          referee.tell({ type: "spent", state: await run.record(() => [{ type: "usage", ...usage }]) });
          enforce();
        });
        recording.catch(() => stop.abort());
        recordings.push(recording);
      },
    });
  } finally {
    clearInterval(timer);
    await endLaunch(run);
    await Promise.all(recordings);
  }
}

async function waitOut(
  run: Run,
  { reason, retryAfterSeconds }: Extract<Ending, { outcome: "unavailable" }>,
  outages: number,
  signal: AbortSignal,
): Promise<void> {
  const backoff = Math.min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2 ** outages);
  const seconds = Math.max(1, retryAfterSeconds ?? backoff);
  run.referee.tell({ type: "note", text: `${reason}\nWaiting ${Math.ceil(seconds)} s. This spends no attempt.` });
  const until = Date.now() + seconds * 1000;
  while (Date.now() < until && wallMsLeft(run.state) > 0) await sleep(WATCH_MS, undefined, { signal });
}

async function loop(run: Run, frozen: FrozenRun & { signal: AbortSignal }, driving: Driving): Promise<void> {
  let outages = 0;
  while ((await run.record(exhaustion)).status === "running") {
    const before = run.state.scored.length;
    const ending = await launch(run, frozen, driving);
    frozen.signal.throwIfAborted();
    if (run.state.status !== "running") return;
    if (ending.outcome === "broken") throw new Fault(ending.reason);
    if (ending.outcome === "unavailable") await waitOut(run, ending, outages++, frozen.signal);
    else outages = 0;

    // At a limit, what is there gets its verdict, unless it has had one. Short of one, every turn is an attempt.
    const atLimit = spentLimit(run.state) !== undefined;
    if (ending.outcome === "unavailable" && !atLimit) continue;
    const work = await readWork(run, frozen);
    const unchanged = work.subject === (run.state.scored.at(-1)?.verdict.subject ?? frozen.contract.base);
    const scoredItself = run.state.scored.length > before;
    if (!unchanged || !(scoredItself || atLimit)) await scoreWork(run, frozen, work, frozen.lab.sandbox.name);
  }
}

/** Resolves with the state in which the run stopped, whatever that is. */
export async function drive(run: Run, driving: Driving): Promise<RunState> {
  await using _turn = await takeTurn(run, "driver");
  sweep(run.referee);
  await resume(run, driving.answer);
  using owner = watchOwner(run);
  try {
    await loop(run, { ...(await frozenOf(run)), signal: owner.signal }, driving);
    await promoteIfAsked(run);
  } catch (error) {
    const interrupted = run.referee.signal.aborted;
    if (!(error instanceof Fault || error instanceof RunEnded || owner.signal.aborted)) throw error;
    await run.record(({ status }) => {
      if (status !== "running") return [];
      return [interrupted ? { type: "interrupted" } : { type: "failed", reason: (error as Error).message }];
    });
  }
  return run.state;
}
