import type { Script } from "holdto";
import { inquire } from "../inquiry.ts";
import { makeRoom } from "../steps.ts";

const replayEverything: Script = async (agent) => {
  await makeRoom(agent, await inquire(agent));
  for (const { id } of await agent.call<{ id: string }[]>("list_spool"))
    await agent.call("replay_batch", { batch: id });
};

export default replayEverything;
