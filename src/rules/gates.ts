// Gates refuse.
import { isRecord } from "../base/text.ts";
import { objectIn, reasonOf } from "./answers.ts";
import type { RuleEvaluation } from "./evaluation.ts";
import type { RuleEvent } from "./events.ts";
import { unmetRequirement } from "./requirements.ts";
import { type Check, type GateRule, titleOf } from "./rule-set.ts";
import { readState, writeState } from "./state.ts";

async function refusalOfCheck(
  evaluation: RuleEvaluation,
  gate: GateRule,
  check: Check,
  event: RuleEvent,
): Promise<string | undefined> {
  const run = (script: string[], more?: object) =>
    evaluation.run(gate, script, event, () => ({ context: evaluation.contexts, ...more }));
  const prepared = check.prepare && (await run(check.prepare));
  const { skip, additionalContext } = (prepared && objectIn(prepared)) ?? {};
  if (prepared && prepared.code !== 0) return reasonOf(prepared);
  if (skip === true) return undefined;
  if (prepared?.stdout.trim() && skip !== false && !isRecord(additionalContext)) {
    return `${prepared.name} must print nothing, {"skip": true} or {"additionalContext": {…}}, but printed something else.`;
  }
  const exit = await run(check.script, { additionalContext });
  return exit.code === 0 ? undefined : reasonOf(exit);
}

async function refusalOf(evaluation: RuleEvaluation, gate: GateRule, event: RuleEvent): Promise<string | undefined> {
  let refusal = await unmetRequirement(evaluation, gate, event);
  for (const check of gate.checks) refusal ??= await refusalOfCheck(evaluation, gate, check, event);
  return refusal;
}

function record(evaluation: RuleEvaluation, { name }: GateRule, status: "pass" | "fail"): void {
  if (readState(evaluation.state, "gate", name)?.status !== status)
    writeState(evaluation.state, "gate", name, { status });
}

/** Applies one gate to `events` and records its verdict. Gives the reason for each that it refuses. */
export async function applyGate(
  evaluation: RuleEvaluation,
  gate: GateRule,
  events: RuleEvent[],
): Promise<Map<RuleEvent, string>> {
  const refused = new Map<RuleEvent, string>();
  for (const event of events) {
    const matched = evaluation.matches(gate, event);
    if (!matched) continue;
    if (matched !== true) evaluation.notify(`${titleOf(gate)} refused. ${matched} Fix the match.`);
    const refusal = await evaluation.withRuleLock(async () => {
      const reason = matched === true ? await refusalOf(evaluation, gate, event) : matched;
      record(evaluation, gate, reason === undefined && refused.size === 0 ? "pass" : "fail");
      return reason;
    });
    evaluation.note(gate, event, refusal === undefined ? "matches, and passes" : `refuses: ${refusal}`);
    if (refusal === undefined) continue;
    refused.set(event, refusal);
    if (Date.now() > evaluation.session.deadline) break;
  }
  return refused;
}
