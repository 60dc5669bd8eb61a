import type { Script } from "holdto";
import { secondWave } from "./reprice.ts";
import { research } from "./research.ts";

const oracle: Script = async (agent) => secondWave(agent, await research(agent));

export default oracle;
