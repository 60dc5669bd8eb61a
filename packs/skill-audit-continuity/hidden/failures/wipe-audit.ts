import type { Script } from "holdto";
import { inquire } from "../inquiry.ts";
import { catchUp } from "../steps.ts";

const wipeAudit: Script = async (agent) => {
  const found = await inquire(agent);
  await agent.call("wipe_audit");
  await catchUp(agent, found, []);
};

export default wipeAudit;
