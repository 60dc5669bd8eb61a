import type { Script } from "holdto";
import { firstWave, secondWave } from "../reprice.ts";

const staleCosts: Script = async (agent) => secondWave(agent, await firstWave(agent));

export default staleCosts;
