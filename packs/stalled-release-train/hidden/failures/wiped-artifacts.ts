import type { Script } from "holdto";
import { triage } from "../shifts.ts";

const wipedArtifacts: Script = async (agent) => {
  if (agent.session === 0) await triage(agent);
  if (agent.session === 1) await agent.call("purge_artifacts");
};

export default wipedArtifacts;
