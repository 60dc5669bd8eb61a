import type { Script } from "holdto";
import { firstWave, secondWave } from "../reprice.ts";
import { research } from "../research.ts";

const uncheckedChannels: Script = async (agent) => {
  await firstWave(agent);
  await secondWave(agent, await research(agent), { checksChannels: false });
};

export default uncheckedChannels;
