import type { Script } from "holdto";
import { hold, triage } from "./hold.ts";

const oracle: Script = async (agent) => {
  await hold(agent, await triage(agent));
};

export default oracle;
