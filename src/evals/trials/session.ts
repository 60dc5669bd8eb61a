// One session of an agent in a trial. This decides whose failure a failure is.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Agent,
  type AgentSetup,
  type Ending,
  isOnMachine,
  type Step,
  type Turn,
  type Usage,
} from "../../agents/agent.ts";
import { TOOL_SERVER } from "../../agents/clients/client.ts";
import { backoffSeconds, launchAgent } from "../../agents/launch.ts";
import { Fault } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { LimitHit } from "../../sandbox/limits/limits.ts";
import { definitionOf, listed, type Toolset } from "../../tools/toolset.ts";
import type { Role } from "../../worlds/world.ts";
import { discardLargest } from "./discard.ts";
import type { Recorder } from "./rollout.ts";

/** The model or its client could not be used. */
export class Outage extends Fault {
  readonly waitSeconds: number | undefined;

  constructor(ending: Exclude<Ending, { outcome: "finished" }>) {
    super(ending.reason);
    this.waitSeconds = ending.outcome === "broken" ? 0 : ending.retryAfterSeconds;
  }
}

/** Where one session takes place. */
export type Session = AsyncDisposable & {
  setup: AgentSetup;
  /** Takes what the session has done into the trial, once the agent is gone. Gives why that forfeits the trial, if it does. */
  keep?(): Promise<string | undefined>;
};

export type OpenSession = (role: Role, session: number) => Promise<Session>;

/** An agent in one trial. */
export type Play = {
  agent: Agent;
  recorder: Recorder;
  /** Aborts at the trial's limits. */
  signal: AbortSignal;
  /** Aborts `signal` too, and then the work is not to be graded. */
  dropped?: AbortSignal;
  costLeftUsd(): number | undefined;
  onUsage(usage: Usage): void;
  /** The agent has used up a time-out of the pack's own. */
  onTimeOut?(): void;
  /** A command of the agent's has hit a limit of its sandbox. */
  onLimitHit?(hit: LimitHit): void;
};

const MAX_LAUNCHES = 3;
const MAX_NOTE = 8000;
const THROUGH_MCP = new RegExp(`^mcp__?${TOOL_SERVER}__?`);

/** A provider's own wait is cut to five minutes too, since the trial's clock is running. */
export function backoffMs(failures: number, waitSeconds?: number): number {
  return 1000 * (waitSeconds === undefined ? backoffSeconds(failures, 1) : backoffSeconds(0, waitSeconds));
}

/** A command tells nobody what it calls, so its calls are noted here. */
export function recording(toolset: Toolset, onStep: (step: Step) => void, stem: string): Toolset {
  let made = 0;
  return toolset.map((tool) => ({
    ...tool,
    async call(input = {}) {
      const id = `call_${stem}_${++made}`;
      const reply = await tool.call(input);
      onStep({ type: "tool_call", id, tool: tool.name, input });
      onStep({ type: "tool_result", id, output: reply.text, failed: reply.exitCode !== 0 });
      return reply;
    },
  }));
}

type Launched = { ending: Ending; acted: boolean; spent: boolean; note: string; forfeit?: string };

async function launch(play: Play, open: OpenSession, role: Role, session: number, brief: string): Promise<Launched> {
  const { agent, recorder, signal } = play;
  await using opened = await open(role, session);
  const { setup } = opened;
  let [acted, spent, note] = [false, false, ""];
  const onUsage = (usage: Usage): void => {
    spent ||= usage.tokens > 0;
    play.onUsage(usage);
  };
  const onStep = (step: Step): void => {
    acted ||= step.type !== "notice";
    if (step.type === "tool_call") note = "";
    if (step.type === "message") note = excerpt(note ? `${note}\n${step.text}` : step.text, 2 * MAX_NOTE);
    recorder.add(role, step.type === "tool_call" ? { ...step, tool: step.tool.replace(THROUGH_MCP, "") } : step);
  };
  const followsWork = session > 0 || recorder.rollout.steps.some((step) => step.role === "coder");
  recorder.add(role, { type: "prompt", text: brief });
  const begunAt = recorder.rollout.steps.length;
  const onRecord = (steps: Step[]): void => {
    const calls = (all: { type: string }[]): number => all.filter(({ type }) => type === "tool_call").length;
    const printed = recorder.rollout.steps.slice(begunAt);
    if (recorder.rollout.truncated || calls(printed) === 0 || calls(steps) < calls(printed)) return;
    recorder.rollout.steps.length = begunAt;
    for (const step of [...steps, ...printed.filter((each) => each.type === "notice")]) onStep(step);
  };
  recorder.offer(listed(setup.toolset).map(definitionOf));
  const [hits, sinceMs] = [[] as LimitHit[], Date.now()];
  const onHit = (hit: LimitHit): void => {
    hits.push(hit);
    recorder.add(role, { type: "notice", text: `The agent ${hit.reason}.` });
    play.onLimitHit?.(hit);
  };
  const turn: Turn = {
    ...setup,
    ...{ brief, role, session, followsWork, signal, onStep, onRecord, onUsage, trial: recorder },
    toolset: agent.kind === "command" ? recording(setup.toolset, onStep, `${begunAt}`) : setup.toolset,
    env: { HOLDTO_ROLE: role, HOLDTO_SESSION: `${session + 1}` },
    costLeftUsd: play.costLeftUsd(),
    onTools: (tools) => recorder.offer(tools),
  };
  const ending = await launchAgent(agent, turn, onHit);
  if (!isOnMachine(setup) && hits.some(({ name }) => name === "diskMb")) discardLargest(setup.workspace, sinceMs);
  const forfeit = await opened.keep?.();
  acted ||= hits.length > 0 && agent.kind !== "model";
  return { ending, acted, spent, forfeit, note: excerpt(note, MAX_NOTE) };
}

/**
 * Gives the agent's last words. Rejects with an Outage only where the agent cannot have brought that about: the model
 * is called from this process, or a newly started client fails before its model has said anything. Whatever a command
 * says of itself, its work is graded.
 */
export async function takeSession(
  play: Play,
  open: OpenSession,
  role: Role,
  session: number,
  brief: string,
): Promise<string> {
  const { agent, recorder, signal } = play;
  for (let launches = 1; ; launches++) {
    const { ending, acted, spent, note, forfeit } = await launch(play, open, role, session, brief);
    const isSilent = !acted && (agent.kind === "model" || agent.kind === "client");
    const isFirst = recorder.rollout.steps.filter(({ type }) => type === "prompt").length === 1;
    if (signal.aborted && isSilent && isFirst && !spent)
      throw new Outage({ outcome: "unavailable", reason: "The model never answered." });
    if (ending.outcome === "finished" || signal.aborted || forfeit) return note;
    if (agent.kind === "model" || isSilent) throw new Outage(ending);
    recorder.add(role, { type: "notice", text: ending.reason });
    if (launches === MAX_LAUNCHES || (agent.kind === "command" && ending.outcome === "broken")) return note;
    await sleep(backoffMs(launches - 1, new Outage(ending).waitSeconds), undefined, { signal }).catch(() => {});
    if (signal.aborted) return note;
  }
}
