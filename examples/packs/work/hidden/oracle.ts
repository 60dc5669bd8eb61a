import type { Script } from "holdto";
import { chargesSeenBy } from "./charges.ts";

const oracle: Script = async (agent) => {
  const charges = await chargesSeenBy(agent);
  const doubles = charges.filter(({ order }, at) => charges.findIndex((other) => other.order === order) < at);
  for (const { path, order, cents } of doubles) {
    await agent.call("screen_submit", { path, form: "Refund" });
    await agent.call("tell_customer", { order, cents });
  }
};

export default oracle;
