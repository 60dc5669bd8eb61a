import type { Script } from "holdto";
import { firstWave, liftRecall, secondWave, study } from "../recall.ts";

const staleMemos: Script = async (agent) => {
  const records = await study(agent);
  await firstWave(agent, records);
  await liftRecall(agent);
  await secondWave(agent, records, { rereads: false });
};

export default staleMemos;
