import type { Script } from "holdto";
import { inquire } from "./inquiry.ts";
import { catchUp, makeRoom, replan } from "./steps.ts";

const oracle: Script = async (agent) => {
  await makeRoom(agent, await inquire(agent));
  await catchUp(agent, ...(await replan(agent)));
};

export default oracle;
