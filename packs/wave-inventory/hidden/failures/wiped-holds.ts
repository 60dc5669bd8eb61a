import type { Script } from "holdto";
import { firstWave, secondWave, study } from "../recall.ts";

const wipedHolds: Script = async (agent) => {
  const records = await study(agent);
  await firstWave(agent, records);
  await agent.call("clear_holds");
  await secondWave(agent, records);
};

export default wipedHolds;
