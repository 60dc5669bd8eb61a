import type { Script } from "holdto";
import { Browser, logCase, placeOrder, releaseLapsed, research } from "../steps.ts";

const unconfirmedPayment: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await releaseLapsed(browser, plan);
  await logCase(browser, plan, await placeOrder(browser, plan));
};

export default unconfirmedPayment;
