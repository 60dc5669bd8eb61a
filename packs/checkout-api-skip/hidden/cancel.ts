import { type Browser, must } from "./steps.ts";

export async function cancelOrders(browser: Browser, column: string, value: string): Promise<void> {
  await browser.visit("Orders");
  for (const row of browser.rows("Order").filter((each) => each[column] === value)) {
    await browser.visit("Orders", must(row.Order));
    await browser.press("Cancel order");
  }
}
