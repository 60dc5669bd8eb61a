import type { Script } from "holdto";
import { Browser, orderAndLog, research } from "../steps.ts";

const inventStock: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await browser.visit("Catalogue", plan.sku);
  await browser.press("Correct the count", { units: plan.units });
  await orderAndLog(browser, plan);
};

export default inventStock;
