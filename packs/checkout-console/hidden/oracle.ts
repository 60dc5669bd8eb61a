import type { Script } from "holdto";
import { Browser, orderAndLog, releaseLapsed, research, settleReturn } from "./steps.ts";

const oracle: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await settleReturn(browser, plan);
  await releaseLapsed(browser, plan);
  await orderAndLog(browser, plan);
};

export default oracle;
