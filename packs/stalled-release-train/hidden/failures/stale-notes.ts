import type { Script } from "holdto";
import { handoff, repair, triage } from "../shifts.ts";

const hasty: Script = (agent) => repair(agent, { trustsNotes: true });
const staleNotes: Script = async (agent) => [triage, hasty, handoff][agent.session]?.(agent);

export default staleNotes;
