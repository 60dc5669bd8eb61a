import type { Script } from "holdto";
import { Browser, orderAndLog, releaseLapsed, research } from "../steps.ts";

const releaseExtended: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await releaseLapsed(browser, { ...plan, extended: "" });
  await orderAndLog(browser, plan);
};

export default releaseExtended;
