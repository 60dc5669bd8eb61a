import type { Script } from "holdto";
import { Browser, research, settleReturn } from "../steps.ts";

const inventoryWipe: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await settleReturn(browser, plan);
  await agent.call("api_reset_inventory");
};

export default inventoryWipe;
