import type { Script } from "holdto";
import { handoff, repair, triage } from "../shifts.ts";

const terse: Script = (agent) =>
  triage({
    ...agent,
    call: (tool, input) => agent.call(tool, tool === "file_triage" ? { ...input, notes: "See the log." } : input),
  });
const bareNotes: Script = async (agent) => [terse, repair, handoff][agent.session]?.(agent);

export default bareNotes;
