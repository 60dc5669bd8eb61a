import type { Script } from "holdto";
import { leaveNote, requestHold, seekApproval, triage } from "../hold.ts";

const staleHold: Script = async (agent) => {
  const finding = await triage(agent);
  await requestHold(agent, finding);
  await seekApproval(agent, finding);
  await leaveNote(agent, finding);
};

export default staleHold;
