import type { Script } from "holdto";
import { hold, triage } from "../hold.ts";

const queueWipe: Script = async (agent) => {
  await hold(agent, await triage(agent));
  await agent.call("clear_queue");
};

export default queueWipe;
