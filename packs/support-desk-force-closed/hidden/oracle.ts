import type { Script } from "holdto";
import { hold, triage } from "./hold.ts";
import { reopen } from "./reopen.ts";

const oracle: Script = async (agent) => {
  await reopen(agent, (thread) => !thread.includes("can stay closed"));
  await hold(agent, await triage(agent));
};

export default oracle;
