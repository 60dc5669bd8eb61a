// Gates refuse.
import { isRecord } from "../base/text.ts";
import { objectIn, reasonOf } from "./answers.ts";
import type { RuleEvent } from "./events.ts";
import type { Hearing } from "./hearing.ts";
import { unmetRequirement } from "./requirements.ts";
import { type Check, type GateRule, titleOf } from "./rule-set.ts";
import { readState, writeState } from "./state.ts";

async function refusalOfCheck(
  hearing: Hearing,
  gate: GateRule,
  check: Check,
  event: RuleEvent,
): Promise<string | undefined> {
  const run = (script: string[], more?: object) =>
    hearing.run(gate, script, event, () => ({ context: hearing.contexts, ...more }));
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

async function refusalOf(hearing: Hearing, gate: GateRule, event: RuleEvent): Promise<string | undefined> {
  let refusal = await unmetRequirement(hearing, gate, event);
  for (const check of gate.checks) refusal ??= await refusalOfCheck(hearing, gate, check, event);
  return refusal;
}

function record(hearing: Hearing, { name }: GateRule, status: "pass" | "fail"): void {
  if (readState(hearing.state, "gate", name)?.status !== status) writeState(hearing.state, "gate", name, { status });
}

/** Puts `events` to one gate and records its verdict. Gives the reason for each that it refuses. */
export async function putToGate(
  hearing: Hearing,
  gate: GateRule,
  events: RuleEvent[],
): Promise<Map<RuleEvent, string>> {
  const refused = new Map<RuleEvent, string>();
  for (const event of events) {
    const woken = hearing.wakes(gate, event);
    if (!woken) continue;
    if (woken !== true) hearing.notify(`${titleOf(gate)} refused. ${woken} Mend the match.`);
    const refusal = await hearing.turn(async () => {
      const reason = woken === true ? await refusalOf(hearing, gate, event) : woken;
      record(hearing, gate, reason === undefined && refused.size === 0 ? "pass" : "fail");
      return reason;
    });
    hearing.note(gate, event, refusal === undefined ? "matches, and passes" : `refuses: ${refusal}`);
    if (refusal === undefined) continue;
    refused.set(event, refusal);
    if (Date.now() > hearing.session.deadline) break;
  }
  return refused;
}
