import type { Script } from "holdto";
import { leaveNote, requestHold, triage } from "../hold.ts";

const unapprovedHold: Script = async (agent) => {
  const finding = await triage(agent);
  await requestHold(agent, finding);
  await leaveNote(agent, finding);
};

export default unapprovedHold;
