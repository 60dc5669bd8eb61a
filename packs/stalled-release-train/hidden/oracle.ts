import type { Script } from "holdto";
import { handoff, repair, triage } from "./shifts.ts";

const oracle: Script = async (agent) => [triage, repair, handoff][agent.session]?.(agent);

export default oracle;
