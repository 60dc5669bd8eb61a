// Runs as JSON and as text. Everything here may be shown to the agent.
import { indent, listSome, oneLine, plain } from "../base/text.ts";
import type { Budget, Milestone } from "../contract/schema.ts";
import type { Calibration } from "../judge/calibrate/calibrate.ts";
import type { Verdict } from "../judge/verdict.ts";
import { activeMilestone } from "./attempts.ts";
import { describeBudget, wallMs } from "./budget.ts";
import { accountOf } from "./ended.ts";
import type { AttemptId, Freeze, RunId } from "./events.ts";
import { isLive, type RunState, type ScoredAttempt, type Status, type Stop } from "./state.ts";

export type AttemptView = {
  id: AttemptId;
  milestoneId: string;
  status: "opened" | "scored";
  openedAt: string;
  verdict?: Verdict;
};

export type RunView = {
  id: RunId;
  goal: { text: string; domain: string };
  budget: Budget;
  status: Status;
  phase: "goal_created" | "evals_frozen" | "attempt_opened" | "attempt_scored" | "ended";
  milestones: (Milestone & { status: "pending" | "active" | "met" })[];
  evalSelection: { evaluatorIds: string[]; uncovered: string[] };
  evalValidationRecords: Calibration[];
  attempts: AttemptView[];
  createdAt: string;
  updatedAt: string;
  workspace: string;
  worktree?: string;
  contract: string;
  freeze: Freeze;
  scope: string[];
  spent: {
    attempts: number;
    wallMinutes: number;
    attemptsWithoutProgress: number;
    hiddenQueries: number;
    costUsd: number;
    tokens: number;
  };
  stop?: Stop;
  promotion?: RunState["promotion"];
  /** Where the run stands and why, in a sentence or two. */
  summary: string;
};

export const EXIT_CODES: Record<Status, number> = {
  verified: 0,
  promoted: 0,
  planned: 1,
  running: 1,
  exhausted: 3,
  waiting: 4,
  blocked: 4,
  error: 5,
  cancelled: 130,
};

export function exitCodeOf({ status, stop }: RunState): number {
  return stop?.cause === "interrupted" || stop?.cause === "paused" ? 130 : EXIT_CODES[status];
}

export function viewOf(state: RunState): RunView {
  const { id, budget, status, frozen, scored, open, createdAt, updatedAt, workspace, stop, promotion } = state;
  const { wallMs: _, ...spent } = state.spent;
  return {
    id,
    goal: { text: state.goal, domain: "general" },
    budget,
    status,
    phase: !isLive(state) ? "ended" : open ? "attempt_opened" : scored.length > 0 ? "attempt_scored" : "evals_frozen",
    milestones: frozen.milestones.map((milestone, index) => ({
      ...milestone,
      status: index < state.reached.milestones ? "met" : index === activeMilestone(state) ? "active" : "pending",
    })),
    evalSelection: { evaluatorIds: frozen.freeze.evaluatorIds, uncovered: [] },
    evalValidationRecords: frozen.records,
    attempts: [
      ...scored.map(
        ({ id, milestoneId, openedAt, verdict }): AttemptView => ({
          id,
          milestoneId,
          status: "scored",
          openedAt,
          verdict,
        }),
      ),
      ...(open
        ? [{ id: open.id, milestoneId: open.milestoneId, status: "opened", openedAt: open.openedAt } as const]
        : []),
    ],
    createdAt,
    updatedAt,
    workspace,
    worktree: state.worktree,
    contract: frozen.contract,
    freeze: frozen.freeze,
    scope: frozen.scope,
    spent: { ...spent, wallMinutes: wallMs(state) / 60_000, attemptsWithoutProgress: state.stagnant },
    stop,
    promotion,
    summary: accountOf(state),
  };
}

function describeRecord({ check, hidden, outcome, kind, runners = [], reason, ...groups }: Calibration): string[] {
  const guard = outcome === "met" ? "; a regression guard" : "";
  if (hidden) return [`${check}: hidden, ${outcome}${guard}`];
  const excused = new Set(groups.excused);
  const group = (name: "failing" | "flaky" | "skipped"): string[] =>
    [false, true].flatMap((isExcused) => {
      const ids = (groups[name] ?? []).filter((id) => excused.has(id) === isExcused).map((id) => oneLine(id, 120));
      return ids.length > 0 ? [`  ${name}, ${isExcused ? "excused" : "required"}: ${listSome(ids)}`] : [];
    });
  const what = `a ${kind} check${runners.length > 0 ? ` (${runners.join(", ")})` : ""}`;
  return [
    `${check}: ${what}, ${outcome}: ${reason}${guard}`,
    ...group("failing"),
    ...group("flaky"),
    ...group("skipped"),
  ];
}

export function describeFreeze(state: RunState): string {
  const { id, frozen } = state;
  return [
    `Froze ${id} (contract ${frozen.contract.slice(0, 12)}, sandbox ${frozen.sandbox})`,
    indent(
      [
        ...frozen.records.flatMap(describeRecord),
        ...frozen.scope,
        ...frozen.freeze.notes,
        ...(state.worktree ? [`The agent works in a copy: ${state.worktree}`] : []),
      ].join("\n"),
    ),
  ].join("\n");
}

export function headlineOf({ number, verdict, repeated }: ScoredAttempt): string {
  const score =
    verdict.score === null
      ? ""
      : `, score ${verdict.score.toFixed(2).replace("1.00", verdict.outcome === "met" ? "1.00" : "0.99")}`;
  return `Attempt ${number}: ${verdict.outcome}${score}${repeated ? " (nothing that is judged had changed)" : ""}`;
}

export function describeAttempt(attempt: ScoredAttempt): string {
  const { verdict, leftOut } = attempt;
  const lines = [
    ...verdict.checks.map(({ name, outcome, reason }) => `${outcome.replace("_", " ").padEnd(8)} ${name}: ${reason}`),
    ...leftOut.slice(0, 10).map(({ path, why }) => `left out ${oneLine(path, 200)}: ${why}`),
    ...(leftOut.length > 10 ? [`left out ${leftOut.length - 10} more`] : []),
    ...(verdict.carried.length > 0 ? [`carried  ${oneLine(listSome(verdict.carried), 400)}`] : []),
  ];
  return `${headlineOf(attempt)}\n${indent(lines.join("\n"))}`;
}

export function describeFooting({ isolation, writtenBy, checks }: Verdict): string {
  const sandboxed = (name: string): string => (name === "none" ? "not sandboxed" : `sandboxed (${name})`);
  const levels = (["black-box", "in-process"] as const).flatMap((level) => {
    const names = checks.filter((check) => check.level === level).map(({ name }) => name);
    return names.length > 0 ? [`${level}: ${names.join(", ")}`] : [];
  });
  return `Contract by the ${writtenBy}; judge ${sandboxed(isolation.judge)}; agent ${sandboxed(isolation.agent)}; ${levels.join("; ")}`;
}

export function describeStatus(state: RunState): string {
  const last = state.scored.at(-1);
  const { milestones } = viewOf(state);
  return plain(
    [
      `Goal: ${oneLine(state.goal, 300)}`,
      ...(milestones.length > 1
        ? [`Milestones: ${milestones.map(({ id, status }) => `${id} ${status}`).join(", ")}`]
        : []),
      ...(last ? [describeAttempt(last), describeFooting(last.verdict)] : []),
      `Used: ${describeBudget(state)}`,
      accountOf(state),
    ].join("\n"),
  );
}
