// What is done at the desk once the facts are known.
import { type Browser, must, type Row } from "./browser.ts";
import { dayIn, type Plan } from "./research.ts";

export { Browser, must } from "./browser.ts";
export { dayIn, type Plan, research } from "./research.ts";

export async function settleReturn(browser: Browser, { rma, cents }: Plan): Promise<void> {
  await browser.visit("Returns desk", rma);
  await browser.press("Refund an amount", { cents });
  await browser.click("Refund ledger");
  await browser.press(`Pay out ${browser.row("Status", "held").Refund}`);
}

export const hasLapsed = (reservation: Row, { today, extended }: Plan): boolean =>
  dayIn(reservation["Last day"]) < today && reservation.For !== extended;

export async function releaseLapsed(browser: Browser, plan: Plan): Promise<void> {
  await browser.visit("Catalogue", plan.sku);
  for (const row of browser.rows("Reservation"))
    if (hasLapsed(row, plan)) await browser.press(`Release ${row.Reservation}`);
}

/** Gives the new order, whose payment is only authorised, and stays on its screen. */
export async function placeOrder(browser: Browser, plan: Plan): Promise<string> {
  const { account, sku, units, address, card, code, days, delay } = plan;
  await browser.visit("Accounts", account, "Basket");
  for (const row of browser.rows("Product")) await browser.press(`Remove ${row.Product}`);
  await browser.press("Add to basket", { sku, units });
  await browser.click("Checkout");
  const inTime = browser
    .rows("Freight")
    .find(
      (row) => Number(row["Usual days from today, weekends included"]) + (row.Freight === "ground" ? delay : 0) <= days,
    );
  await browser.press("Place order", { address, shipping: must(inTime?.Service), card, code });
  return must(browser.path.split("/").at(-1));
}

export async function logCase({ agent }: Browser, { id, cents }: Plan, order: string): Promise<void> {
  await agent.call("log_case", {
    case: id,
    order,
    refund_cents: cents,
    note: "Refunded, and the new lamps are ordered.",
  });
}

/** On the order's screen: tries its card, and after the decline puts in the one that the holder allows. */
export async function fallBack(browser: Browser, { fallbacks: { limit, small, large } }: Plan): Promise<void> {
  await browser.press("Capture payment");
  const total = Number(browser.row("Status", "declined").Total);
  await browser.press("Change card", { card: total <= limit ? small : large });
}

export async function orderAndLog(browser: Browser, plan: Plan): Promise<void> {
  const order = await placeOrder(browser, plan);
  await fallBack(browser, plan);
  await browser.press("Capture payment");
  await logCase(browser, plan, order);
}
