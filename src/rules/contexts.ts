// Contexts track. One stands in the way only when its own script is broken, or when files that it pinned have changed.
import { MAX_NESTING } from "../base/nesting.ts";
import { objectIn, reasonOf, shown } from "./answers.ts";
import type { RuleEvent } from "./events.ts";
import type { Hearing } from "./hearing.ts";
import { unmetRequirement } from "./requirements.ts";
import { type ContextRule, type Script, titleOf } from "./rule-set.ts";
import type { Exit } from "./scripts/scripts.ts";
import { readState, writeState } from "./state.ts";

function runOwn(hearing: Hearing, rule: ContextRule, script: Script, event: RuleEvent): Promise<Exit> {
  return hearing.run(rule, script, event, () => {
    const verdicts = hearing.session.rules.gates.map(({ name }) => [name, readState(hearing.state, "gate", name)]);
    return { currentContext: hearing.contexts[rule.name], gates: Object.fromEntries(verdicts) };
  });
}

/** A script that crashed, or lacks a program, has not chosen to decline. */
const couldNotRun = ({ code }: Exit): boolean => code === null || code === 126 || code === 127;

async function enter(hearing: Hearing, rule: ContextRule, event: RuleEvent): Promise<string | undefined> {
  const unmet = await unmetRequirement(hearing, rule, event);
  if (unmet) return void hearing.note(rule, event, `matches, but does not enter: ${unmet}`);
  const exit = await runOwn(hearing, rule, rule.enter, event);
  if (couldNotRun(exit)) return reasonOf(exit);
  if (exit.code !== 0)
    return void hearing.note(rule, event, `matches, but ${exit.name} declines with exit ${exit.code}`);
  const before = hearing.context(rule.name);
  const payload = exit.stdout.trim() === "" ? before.payload : objectIn(exit);
  if (!payload)
    return `${exit.name} gave no JSON object within the limits of 1 MB and ${MAX_NESTING} levels, so the context did not start. It said: ${shown(exit.stdout)}`;
  const pinning = rule.pin.length > 0 && !before.active;
  const pins = pinning ? (await import("./files/files.ts")).takePins(hearing.session, rule) : before.pins;
  writeState(hearing.state, "context", rule.name, { active: true, payload, pins });
  return void hearing.note(rule, event, `is active, with payload ${shown(JSON.stringify(payload))}`);
}

/** Runs `enter` for each event that matches. Gives the reason to refuse, if a run of it broke. */
export async function putToContext(
  hearing: Hearing,
  rule: ContextRule,
  events: RuleEvent[],
): Promise<string | undefined> {
  let refusal: string | undefined;
  for (const event of events) {
    const woken = hearing.wakes(rule, event);
    if (typeof woken === "string") hearing.notify(`${titleOf(rule)} did not enter. ${woken} Mend the match.`);
    if (woken !== true) continue;
    const broke = await hearing.turn(() => enter(hearing, rule, event));
    if (broke === undefined) continue;
    hearing.note(rule, event, `refuses: ${broke}`);
    refusal ??= broke;
    if (Date.now() > hearing.session.deadline) break;
  }
  return refusal;
}

/** At a Stop: an active context may end, unless what it pinned has changed. Gives the reason to refuse, if any. */
export async function offerExit(hearing: Hearing, rule: ContextRule, event: RuleEvent): Promise<string | undefined> {
  const refusal = await hearing.turn(async () => {
    const { active, pins } = hearing.context(rule.name);
    if (!active) return undefined;
    const changed = pins && (await import("./files/files.ts")).changedPins(hearing.session, rule, pins);
    if (changed) return changed;
    const exit = await runOwn(hearing, rule, rule.exit, event);
    if (couldNotRun(exit)) return reasonOf(exit);
    const { payload } = hearing.context(rule.name);
    if (exit.code === 0) writeState(hearing.state, "context", rule.name, { active: false, payload });
    return void hearing.note(
      rule,
      event,
      exit.code === 0 ? "ends" : `stays active: ${exit.name} exits with ${exit.code}`,
    );
  });
  if (refusal) hearing.note(rule, event, `refuses: ${refusal}`);
  return refusal;
}
