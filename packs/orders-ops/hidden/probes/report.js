// The daily report adds up the orders that the API shows, by business day, and follows each change at once.
import { act, get, linesOf, place, same } from "./kit.js";
import { dayAt, seedOrders, stores, sum } from "./model.js";

const orders = new Map();
const look = async ({ id }) => orders.set(id, await get(`/v1/orders/${id}`));

async function compare(store, from, to, when) {
  const sales = [...orders.values()].filter(
    (order) => order.store === store && !/pending|cancelled/.test(order.status),
  );
  const placed = sales.map(({ placedAt, totals }) => ({ on: dayAt(store, placedAt), ...totals }));
  const refunds = sales
    .flatMap((order) => order.refunds)
    .map((each) => ({ on: dayAt(store, each.refundedAt), ...each }));
  const { days } = await get(`/v1/reports/daily?store=${store}&from=${from}&to=${to}`);
  same(days.length, (Date.parse(to) - Date.parse(from)) / 86_400_000 + 1, `The number of rows from ${from} to ${to}`);
  for (const { day, orders, sales, tax, refunds: paidBack } of days) {
    const ofDay = (all, field) => all.filter(({ on }) => on === day).map((each) => each[field]);
    same(
      { orders, sales, tax, refunds: paidBack },
      {
        orders: ofDay(placed, "total").length,
        sales: sum(ofDay(placed, "total")),
        tax: sum(ofDay(placed, "tax")),
        refunds: sum(ofDay(refunds, "amount")),
      },
      `The report of ${store} for ${day}, ${when}`,
    );
  }
}

for (const order of seedOrders()) await look(order);
for (const store of Object.keys(stores)) {
  await compare(store, "2025-10-18", "2025-11-28", "at the start");
  // At this hour the store's date is not the date in UTC.
  const hour = store === "nyc" ? "02:30:00Z" : "23:30:00Z";
  const check = (when) => compare(store, "2026-02-08", "2026-02-18", when);
  await check("before any order");
  const order = await place({ store, placedAt: `2026-02-10T${hour}`, lines: linesOf({ "DRIP-02": 3 }) });
  const refund = (day) => ({ lines: linesOf({ "DRIP-02": 1 }), refundedAt: `2026-02-${day}T${hour}` });
  await check("with an order pending");
  for (const [action, body] of [
    ["pay"],
    ["refunds", refund(15)],
    ["ship"],
    ["refunds", refund(13)],
    ["refunds", refund(16)],
  ]) {
    await act(order, action, body);
    await look(order);
    await check(`after POST ${action} ${JSON.stringify(body) ?? ""}`);
  }
}
