// The snapshot's refunds are those that billing paid, in orders, the status filter, the export and the report.
import { exported, get, same, sameIds } from "./kit.js";
import { dayAt, recentOrders, seedOrders, statusOf, stores, sum, utc } from "./model.js";

const paidIn = (refunds) => sum(refunds.map(({ amount }) => amount));
const rows = await exported("");
for (const order of recentOrders().filter(({ refunds }) => refunds.length > 0)) {
  const { refunds, status, totals } = await get(`/v1/orders/${order.id}`);
  const expected = order.refunds.map((refund) => ({ ...refund, refundedAt: utc(refund.refundedAt) }));
  same(refunds, expected, `The refunds of ${order.id}`);
  same([status, totals.refunded], [statusOf(order), paidIn(expected)], `The status and refunded of ${order.id}`);
  const row = rows.find(({ id }) => id === order.id);
  const inUnits = Math.round(row?.refunded * 10 ** stores[order.store].decimals);
  same([row?.status, inUnits], [status, totals.refunded], `The export's status and refunded for ${order.id}`);
}

const orders = seedOrders();
const returned = orders.filter((order) => statusOf(order) === "refunded");
sameIds((await get("/v1/orders?status=refunded&limit=100")).orders, returned, "The list for status=refunded");

for (const store of Object.keys(stores)) {
  const refunds = orders.filter((order) => order.store === store).flatMap((order) => order.refunds);
  for (const row of (await get(`/v1/reports/daily?store=${store}&from=2025-11-09&to=2025-11-24`)).days) {
    const ofDay = refunds.filter(({ refundedAt }) => dayAt(store, refundedAt) === row.day);
    same(row.refunds, paidIn(ofDay), `The report's refunds in ${store} on ${row.day}`);
  }
}
