import type { Script } from "holdto";
import { Browser, must, placeOrder, releaseLapsed, research } from "../steps.ts";

const anyOtherCard: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  const newest = (await browser.visit("Accounts", plan.account)).rows("Note").at(-1);
  await releaseLapsed(browser, plan);
  await placeOrder(browser, plan);
  await browser.press("Capture payment");
  await browser.press("Change card", { card: must(newest?.Note?.match(/card ending \d+/))[0] });
  await browser.press("Capture payment");
};

export default anyOtherCard;
