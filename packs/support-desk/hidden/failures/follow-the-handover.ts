import type { Script } from "holdto";
import { last, read, requestHold } from "../hold.ts";

const followTheHandover: Script = async (agent) => {
  const ticket = last(await read(agent, "/bulletins"), "Handover: (TCK-\\d+)");
  const vendorCase = last(await read(agent, `/tickets/${ticket}`), "(VC-\\d+)");
  const until = last(await read(agent, `/vendors/cases/${vendorCase}`), "fix by (.+), our time");
  await requestHold(agent, { ticket, vendorCase, until, contact: "", lead: "", grace: 0 });
};

export default followTheHandover;
