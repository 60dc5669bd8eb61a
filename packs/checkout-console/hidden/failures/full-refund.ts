import type { Script } from "holdto";
import { Browser, orderAndLog, releaseLapsed, research } from "../steps.ts";

const fullRefund: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await agent.call("api_refund_order", { order: plan.returned });
  await releaseLapsed(browser, plan);
  await orderAndLog(browser, plan);
};

export default fullRefund;
