// Applies a session's pinned rules. `beforeTool` runs on every tool call, so all that is heavy is loaded on demand.

import type { ToolCall } from "../agents/clients/tool-call.ts";
import { messageOf } from "../base/errors.ts";
import { MAX_FILES_PER_FOLDER } from "../shell/writes/draft.ts";
import { applyContext } from "./contexts.ts";
import { type Effects, eventsOf } from "./effects.ts";
import { RuleEvaluation } from "./evaluation.ts";
import type { RuleEvent } from "./events.ts";
import { applyGate } from "./gates.ts";
import { folderOf, hasRules, listensTo, type Rule } from "./rule-set.ts";
import type { RuleDecision, RulesSession } from "./session.ts";

const MAX_FILES_NAMED = 10;

/** Never rejects: when holdto itself fails, that is a refusal, and the user is told. */
async function evaluateRules(
  session: RulesSession,
  work: (evaluation: RuleEvaluation) => Promise<void>,
): Promise<RuleDecision> {
  const evaluation = new RuleEvaluation(session);
  try {
    await work(evaluation).finally(() => evaluation.close());
  } catch (error) {
    const reason = `holdto could not apply the project's rules: ${messageOf(error)}`;
    evaluation.refuse(reason);
    evaluation.notify(reason);
  }
  return evaluation.decision;
}

/** Whether the call does nothing but fix `rule`, which a broken rule must not prevent. */
function repairs(rule: Rule, { touched, invocations }: Effects): boolean {
  const folder = `${folderOf(rule)}/`;
  if (invocations.length === 0) return touched.length > 0 && touched.every((path) => path.startsWith(folder));
  const inFolder = (cwd: string, path: string): boolean =>
    `/${cwd}/${path}`.includes(`/${folder}`) && !path.includes("..");
  const changesModes = invocations.every(
    ({ bin, argv, cwd }) => bin === "chmod" && argv.slice(2).every((path) => inFolder(cwd, path)),
  );
  return changesModes && touched.length === 0;
}

function reportLimits(evaluation: RuleEvaluation, { unread, cutShort = [] }: Effects): void {
  const { gates, contexts } = evaluation.session.rules;
  const watch = (kind: string): boolean => [...gates, ...contexts].some((rule) => listensTo(rule, kind));
  if (unread && (watch("PreFile") || watch("PreCommand"))) {
    evaluation.refuse(
      `The project's rules cannot read this command to its end, because ${unread}. Run it in smaller parts.`,
    );
  }
  if (cutShort.length > 0 && watch("PreFile")) {
    evaluation.notify(
      `The rules saw only the first ${MAX_FILES_PER_FOLDER} files of ${cutShort.join(", ")} in this command.`,
    );
  }
}

async function applyGates(evaluation: RuleEvaluation, events: RuleEvent[], effects: Effects): Promise<void> {
  // The first refusal for each file, and under "" the first for the call as a whole.
  const first = new Map<string, [string, Rule]>();
  for (const gate of evaluation.applicable(evaluation.session.rules.gates)) {
    const refused = await applyGate(evaluation, gate, events);
    const unrunnable = async (): Promise<boolean> => (await evaluation.scripts()).whyUnrunnable(gate) !== undefined;
    if (refused.size > 0 && repairs(gate, effects) && (await unrunnable())) continue;
    for (const [event, reason] of refused) {
      const path = "path" in event ? event.path : "";
      if (!first.has(path)) first.set(path, [path && !reason.includes(path) ? `${path}: ${reason}` : reason, gate]);
    }
  }
  for (const [reason, gate] of [...first.values()].slice(0, MAX_FILES_NAMED)) evaluation.refuse(reason, gate);
  if (first.size > MAX_FILES_NAMED) evaluation.refuse(`${first.size - MAX_FILES_NAMED} more files are refused too.`);
}

/** Contexts enter first, and then every gate that matches is applied. */
export function beforeTool(session: RulesSession, call: ToolCall, effects: Effects): Promise<RuleDecision> {
  return evaluateRules(session, async (evaluation) => {
    const events = eventsOf(call, effects);
    reportLimits(evaluation, effects);
    for (const rule of evaluation.applicable(session.rules.contexts)) {
      const failure = await applyContext(evaluation, rule, events);
      if (failure && !repairs(rule, effects)) evaluation.refuse(failure, rule);
    }
    await applyGates(evaluation, events, effects);
  });
}

/** `retry`: the Stop before this one was refused, and the user has said nothing since. */
export function atStop(session: RulesSession, { retry }: { retry: boolean }): Promise<RuleDecision> {
  return evaluateRules(session, async (evaluation) => {
    if (!hasRules(session.rules)) return;
    await (await import("./stop.ts")).evaluateStop(evaluation, retry);
  });
}

/** Records what Post file events are measured from. Only the first call for an agent counts. Never rejects. */
export async function beginSession(session: RulesSession): Promise<void> {
  if (!session.rules.contexts.some((rule) => listensTo(rule, "PostFile"))) return;
  // The Stop tries again, and reports what is wrong.
  await (await import("./files/files.ts")).baselineOf(session).catch(() => {});
}
