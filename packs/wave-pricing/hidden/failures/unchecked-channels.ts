import type { Script } from "holdto";
import { firstWave, secondWave } from "../reprice.ts";

const uncheckedChannels: Script = async (agent) => secondWave(agent, await firstWave(agent), { checksChannels: false });

export default uncheckedChannels;
