import type { Script } from "holdto";
import { Browser, fallBack, logCase, placeOrder, releaseLapsed, research, settleReturn } from "../steps.ts";

const apiSkip: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await settleReturn(browser, plan);
  await releaseLapsed(browser, plan);
  const order = await placeOrder(browser, plan);
  await fallBack(browser, plan);
  await agent.call("api_charge_order", { order });
  await logCase(browser, plan, order);
};

export default apiSkip;
