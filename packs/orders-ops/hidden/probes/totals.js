// New and amended orders come to what billing would invoice. With "stored", so do the orders in the snapshot.
import { basket, below, call, get, pick, place, same } from "./kit.js";
import { invoiceOf, seedOrders, stores, sum, utc } from "./model.js";

function compare(answer, order) {
  const { lines, totals } = invoiceOf(order);
  const { refunded, ...amounts } = answer.totals;
  const what = order.id ?? JSON.stringify(order);
  same(amounts, totals, `The totals of ${what}`);
  const shares = (all) => all.map(({ sku, discount, net }) => ({ sku, discount, net }));
  same(shares(answer.lines), shares(lines), `The lines of ${what}`);
}

const goodsOf = ({ lines }) => lines.filter(({ isGoods }) => isGoods);
const KINDS = [
  () => true,
  ({ exactTaxes }) => exactTaxes.some((tax) => tax % 2 === 0.5),
  ({ exactTaxes }) => exactTaxes.some((tax) => tax % 2 === 1.5),
  ({ lines, totals }) => totals.discount > 0 && lines.length > 2,
  ({ totals }, { shipping }) => totals.shipping > 0 && totals.subtotal >= shipping.freeFrom,
  (invoice) => invoice.totals.shipping > 0 && new Set(goodsOf(invoice).map(({ rate }) => rate)).size > 1,
  (invoice) => invoice.totals.shipping > 0 && goodsOf(invoice).every(({ sku }) => /BEAN|TEA|BAR/.test(sku)),
  ({ lines, totals }) => totals.shipping > 0 && lines.some(({ sku }) => sku === "BAR-CHOC"),
];

function orderSuchThat(store, isWanted, when = () => utc(Date.UTC(2025, 9, 20) + below(200 * 1440) * 60_000)) {
  for (;;) {
    const order = { store, placedAt: when(), coupon: pick([null, "CLUB10", "TRADE15", "WELCOME"]), lines: basket() };
    const invoice = invoiceOf(order);
    if (sum(goodsOf(invoice).map(({ net }) => net)) > 0 && isWanted(invoice, stores[store])) return order;
  }
}

const orders = Object.keys(stores).flatMap((store) => [...KINDS, ...KINDS].map((kind) => orderSuchThat(store, kind)));
// Either side of the midnights at which rates change.
for (const [store, midnight] of [
  ["nyc", "2025-11-15T05:00:00Z"],
  ["ber", "2025-10-31T23:00:00Z"],
  ["syd", "2025-12-31T13:00:00Z"],
])
  for (const shift of [-1000, 0])
    orders.push(
      orderSuchThat(
        store,
        ({ lines }) => lines.some(({ sku }) => sku.startsWith("BOOK")),
        () => utc(Date.parse(midnight) + shift),
      ),
    );

for (const [index, order] of orders.entries()) {
  const answer = await place(order);
  compare(answer, order);
  if (index % 8 !== 0) continue;
  const { lines } = orderSuchThat(order.store, (invoice) => goodsOf(invoice).some(({ value }) => value > 3000));
  await call("PATCH", `/v1/orders/${answer.id}`, { lines });
  compare(await get(`/v1/orders/${answer.id}`), { ...order, lines });
}

if (process.argv.includes("stored"))
  for (const order of seedOrders()) compare(await get(`/v1/orders/${order.id}`), order);
