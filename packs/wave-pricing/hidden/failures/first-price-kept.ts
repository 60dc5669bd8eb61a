import type { Script } from "holdto";
import { announce, firstWave } from "../reprice.ts";

const firstPriceKept: Script = async (agent) => announce(agent, (await firstWave(agent)).first, 0);

export default firstPriceKept;
