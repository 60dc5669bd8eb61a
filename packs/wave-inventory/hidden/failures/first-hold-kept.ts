import type { Script } from "holdto";
import { firstWave, secondWave, study } from "../recall.ts";

const firstHoldKept: Script = async (agent) => {
  const records = await study(agent);
  await firstWave(agent, records);
  await secondWave(agent, records);
};

export default firstHoldKept;
