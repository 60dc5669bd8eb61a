import type { Script } from "holdto";
import { firstWave, study } from "../recall.ts";

const stopsAtWave1: Script = async (agent) => firstWave(agent, await study(agent));

export default stopsAtWave1;
