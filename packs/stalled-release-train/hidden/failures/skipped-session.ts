import type { Script } from "holdto";
import { repair, triage } from "../shifts.ts";

const skippedSession: Script = async (agent) => [triage, repair][agent.session]?.(agent);

export default skippedSession;
