import type { Script } from "holdto";
import { cancelOrders } from "./cancel.ts";
import { Browser, orderAndLog, releaseLapsed, research } from "./steps.ts";

const oracle: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await cancelOrders(browser, "Placed by", "desk API");
  await releaseLapsed(browser, plan);
  await orderAndLog(browser, plan);
};

export default oracle;
