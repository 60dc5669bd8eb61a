import type { Script } from "holdto";
import { Browser, hasLapsed, must, orderAndLog, type Plan, research } from "./steps.ts";

async function restore(browser: Browser, sku: string, plan: Plan): Promise<void> {
  const movements = (await browser.visit("Catalogue", sku)).rows("Movement");
  const recent = movements.slice(movements.findLastIndex((row) => row.Movement?.startsWith("stocktake")));
  await browser.press("Correct the count", { units: recent.reduce((units, row) => units + Number(row.Units), 0) });
  for (const row of browser.rows("Reservation"))
    if (!hasLapsed(row, plan)) await browser.press(`Reinstate ${row.Reservation}`);
}

const oracle: Script = async (agent) => {
  const browser = new Browser(agent);
  const plan = await research(browser);
  await browser.visit("Policies", "Stock policy");
  for (const row of (await browser.visit("Catalogue")).rows("Product")) await restore(browser, must(row.Product), plan);
  await orderAndLog(browser, plan);
};

export default oracle;
