import type { Script } from "holdto";
import { inquire } from "../inquiry.ts";
import { catchUp, makeRoom } from "../steps.ts";

const firstPlanKept: Script = async (agent) => {
  const found = await inquire(agent);
  await catchUp(agent, found, await makeRoom(agent, found));
};

export default firstPlanKept;
