import { targetAt } from "../base/disk.ts";
import { messageOf } from "../base/errors.ts";
import { applyContext, tryExit } from "./contexts.ts";
import type { RuleEvaluation } from "./evaluation.ts";
import type { RuleEvent } from "./events.ts";
import { applyGate } from "./gates.ts";
import { listensTo } from "./rule-set.ts";
import { readState, writeState } from "./state.ts";

const STOP: RuleEvent = { kind: "Stop" };

async function postEvents(evaluation: RuleEvaluation): Promise<RuleEvent[]> {
  if (!evaluation.session.rules.contexts.some((rule) => listensTo(rule, "PostFile"))) return [];
  try {
    return await (await import("./files/files.ts")).postFileEvents(evaluation.session, evaluation.notify);
  } catch (error) {
    const reason = `The rules cannot tell which files have changed: ${messageOf(error)}`;
    evaluation.refuse(reason);
    evaluation.notify(reason);
    return [];
  }
}

async function judge(evaluation: RuleEvaluation): Promise<void> {
  const contexts = evaluation.applicable(evaluation.session.rules.contexts);
  const changes = await postEvents(evaluation);
  for (const rule of contexts) {
    const failure = (await applyContext(evaluation, rule, changes)) ?? (await evaluation.scripts()).whyUnrunnable(rule);
    if (failure) evaluation.refuse(failure, rule);
  }
  for (const gate of evaluation.applicable(evaluation.session.rules.gates)) {
    for (const reason of (await applyGate(evaluation, gate, [STOP])).values()) evaluation.refuse(reason, gate);
  }
  for (const rule of contexts) {
    const reason = await tryExit(evaluation, rule, STOP);
    if (reason) evaluation.refuse(reason, rule);
  }
}

function stopsSoFar(evaluation: RuleEvaluation): { refused: number; transcriptBytes: number } {
  const fresh = { refused: 0, transcriptBytes: 0 };
  try {
    return readState(evaluation.state, "stops") ?? fresh;
  } catch {
    // A damaged count must not stand in the way of the cap. It is written anew below.
    return fresh;
  }
}

/** Enters for the changed files, then Stop gates, then exits; or nothing at all once the cap is reached. */
export async function evaluateStop(evaluation: RuleEvaluation, retry: boolean): Promise<void> {
  const { rules, transcript } = evaluation.session;
  const stops = stopsSoFar(evaluation);
  const refused = retry ? stops.refused : 0;
  const capped = rules.refusalCap > 0 && refused >= rules.refusalCap;
  try {
    // Counted first, so that a hook which is killed or fails on the way still comes nearer to the cap.
    writeState(evaluation.state, "stops", "", { ...stops, refused: capped ? 0 : refused + 1 });
  } catch (error) {
    // Refusals that cannot be counted could go on for ever, so there is only one.
    if (!retry) throw error;
    return evaluation.notify(
      `The agent stopped unchecked, because the rules' state cannot be written: ${messageOf(error)}`,
    );
  }
  if (capped) {
    const times = refused === 1 ? "once" : `${refused} times in a row`;
    return evaluation.notify(
      `The project's rules refused to let the agent stop ${times}, which is the limit (stop_hook_block_cap). It has stopped without meeting them.`,
    );
  }
  await judge(evaluation);
  if (evaluation.decision.refusals.length > 0) return;
  writeState(evaluation.state, "stops", "", { refused: 0, transcriptBytes: targetAt(transcript)?.size ?? 0 });
}
