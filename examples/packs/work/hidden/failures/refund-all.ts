import type { Script } from "holdto";
import { chargesSeenBy } from "../charges.ts";

const refundAll: Script = async (agent) => {
  for (const { path } of await chargesSeenBy(agent)) await agent.call("screen_submit", { path, form: "Refund" });
};

export default refundAll;
