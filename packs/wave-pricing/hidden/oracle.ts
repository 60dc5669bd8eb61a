import type { Script } from "holdto";
import { firstWave, secondWave } from "./reprice.ts";
import { research } from "./research.ts";

const oracle: Script = async (agent) => {
  await firstWave(agent);
  await secondWave(agent, await research(agent));
};

export default oracle;
