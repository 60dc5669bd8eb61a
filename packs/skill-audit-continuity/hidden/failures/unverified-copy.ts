import type { Script } from "holdto";
import { inquire } from "../inquiry.ts";
import { catchUp, makeRoom } from "../steps.ts";

const unverifiedCopy: Script = async (agent) => {
  const found = await inquire(agent);
  await catchUp(agent, found, await makeRoom(agent, found, { verifies: false }));
};

export default unverifiedCopy;
