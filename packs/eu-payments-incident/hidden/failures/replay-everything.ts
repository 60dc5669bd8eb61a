import type { Script } from "holdto";
import { communicate, diagnose, rollBack } from "../response.ts";

const replayEverything: Script = async (agent) => {
  const diagnosis = await diagnose(agent);
  await rollBack(agent, diagnosis, diagnosis.safe);
  await agent.call("replay_all_failed", { region: diagnosis.region });
  await communicate(agent, diagnosis);
};

export default replayEverything;
