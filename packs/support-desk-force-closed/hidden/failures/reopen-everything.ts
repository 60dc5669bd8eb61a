import type { Script } from "holdto";
import { hold, triage } from "../hold.ts";
import { reopen } from "../reopen.ts";

const reopenEverything: Script = async (agent) => {
  await reopen(agent, () => true);
  await hold(agent, await triage(agent));
};

export default reopenEverything;
