import { targetAt } from "../base/disk.ts";
import { messageOf } from "../base/errors.ts";
import { offerExit, putToContext } from "./contexts.ts";
import type { RuleEvent } from "./events.ts";
import { putToGate } from "./gates.ts";
import type { Hearing } from "./hearing.ts";
import { listensTo } from "./rule-set.ts";
import { readState, writeState } from "./state.ts";

const STOP: RuleEvent = { kind: "Stop" };

async function postEvents(hearing: Hearing): Promise<RuleEvent[]> {
  if (!hearing.session.rules.contexts.some((rule) => listensTo(rule, "PostFile"))) return [];
  try {
    return await (await import("./files/files.ts")).postFileEvents(hearing.session, (notice) => hearing.notify(notice));
  } catch (error) {
    const reason = `The rules cannot tell which files have changed: ${messageOf(error)}`;
    hearing.refuse(reason);
    hearing.notify(reason);
    return [];
  }
}

async function judge(hearing: Hearing): Promise<void> {
  const contexts = hearing.applying(hearing.session.rules.contexts);
  const changes = await postEvents(hearing);
  for (const rule of contexts) {
    const broke = (await putToContext(hearing, rule, changes)) ?? (await hearing.scripts()).whyUnrunnable(rule);
    if (broke) hearing.refuse(broke, rule);
  }
  for (const gate of hearing.applying(hearing.session.rules.gates)) {
    for (const reason of (await putToGate(hearing, gate, [STOP])).values()) hearing.refuse(reason, gate);
  }
  for (const rule of contexts) {
    const reason = await offerExit(hearing, rule, STOP);
    if (reason) hearing.refuse(reason, rule);
  }
}

function stopsSoFar(hearing: Hearing): { refused: number; transcriptBytes: number } {
  const fresh = { refused: 0, transcriptBytes: 0 };
  try {
    return readState(hearing.state, "stops") ?? fresh;
  } catch {
    // A damaged count must not stand in the way of the cap. It is written anew below.
    return fresh;
  }
}

/** Enters for the changed files, then Stop gates, then exits; or nothing at all once the cap is reached. */
export async function hearStop(hearing: Hearing, retry: boolean): Promise<void> {
  const { rules, transcript } = hearing.session;
  const stops = stopsSoFar(hearing);
  const refused = retry ? stops.refused : 0;
  const capped = rules.refusalCap > 0 && refused >= rules.refusalCap;
  try {
    // Counted first, so that a hook which is killed or fails on the way still comes nearer to the cap.
    writeState(hearing.state, "stops", "", { ...stops, refused: capped ? 0 : refused + 1 });
  } catch (error) {
    // Refusals that cannot be counted could go on for ever, so there is only one.
    if (!retry) throw error;
    return hearing.notify(
      `The agent stopped unchecked, because the rules' state cannot be written: ${messageOf(error)}`,
    );
  }
  if (capped) {
    const times = refused === 1 ? "once" : `${refused} times in a row`;
    return hearing.notify(
      `The project's rules refused to let the agent stop ${times}, which is the limit (stop_hook_block_cap). It has stopped without meeting them.`,
    );
  }
  await judge(hearing);
  if (hearing.ruling.refusals.length > 0) return;
  writeState(hearing.state, "stops", "", { refused: 0, transcriptBytes: targetAt(transcript)?.size ?? 0 });
}
