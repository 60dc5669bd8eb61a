import { messageOf } from "../base/errors.ts";
import type { HookReply } from "../clients/hooks/payloads.ts";
import { atStop as applyRules } from "../rules/engine.ts";
import type { Outlook } from "../runs/outlook.ts";
import { briefOf, catchUp, driverSocket, hasEnded, heldRun, outlookFor } from "./hold.ts";
import type { AgentSession } from "./session-file.ts";

/** `free`: the agent took an honest way out, or the owner stepped in, and no rule may refuse that. */
type HoldRuling = { refusal?: string; free?: boolean };

/** Enough to know a reason again, when Gemini sends it back as a prompt. */
const REMEMBERED_LENGTH = 200;

const isFree = ({ stop }: Outlook): boolean => ["asked", "paused", "gave_up", "cancelled"].includes(stop?.cause ?? "");

async function applyHold(session: AgentSession, busy: boolean): Promise<HoldRuling> {
  await catchUp(session);
  const { hold } = session.data;
  if (!hold) return {};
  if (driverSocket()) return { free: isFree((await outlookFor(session)) as Outlook) };

  const runs = await heldRun();
  const before = busy || hold.released ? await runs.lookAt(hold.run) : undefined;
  if (before && hasEnded(before)) return {};
  if (busy) {
    session.notices.push(
      `holdto: ${hold.run} is not verified. It is judged once the agent's background work has ended.`,
    );
    return { free: true };
  }
  const outlook = await runs.judgeAtStop(hold.run, session.deadline);
  session.notices.push(["holdto:", outlook.news, outlook.summary].filter(Boolean).join(" "));
  if (outlook.status !== "running") return { free: isFree(outlook) };
  return { refusal: `holdto refuses this stop: the goal is not met. Carry on.\n\n${briefOf(outlook)}` };
}

export async function atStop(session: AgentSession, busy: boolean): Promise<HookReply> {
  const { agentId } = session.event;
  const retry = Object.hasOwn(session.data.refused, agentId);
  // A refusal that spends nothing could go on for ever, so a hold that cannot be applied lets go, and says so.
  const unheld = (error: unknown): HoldRuling => {
    session.notices.push(`holdto: the work is NOT verified, as it could not be judged: ${messageOf(error)}`);
    return {};
  };
  const held = agentId ? {} : await applyHold(session, busy).catch(unheld);
  const ruled = held.free ? undefined : await applyRules(session.forRules(), { retry });
  const refusal = [...(ruled?.refusals ?? []), held.refusal].filter(Boolean).join("\n\n");

  if (refusal || retry || session.data.starting) {
    await session.update((data) => {
      if (refusal) data.refused[agentId] = refusal.slice(0, REMEMBERED_LENGTH);
      else delete data.refused[agentId];
      // A slow `holdto start` may have been sent to the background.
      if (!agentId && !busy) data.starting = undefined;
      if (held.refusal && data.hold) data.hold.released = false;
    });
  }
  return { refusal, notices: ruled?.notices };
}
