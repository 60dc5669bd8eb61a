// What the API should answer, worked out apart from the code under test. data/ here is the starting tree's.
import { readFileSync } from "node:fs";

const read = (file) => readFileSync(`data/${file}`, "utf8");
const table = (file, key) => Object.fromEntries(JSON.parse(read(file)).map((row) => [row[key], row]));
const rows = (file) =>
  read(file)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const stores = table("stores.json", "id");
export const products = table("products.json", "sku");
export const coupons = table("coupons.json", "code");

export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
export const utc = (time) => new Date(time).toISOString();

const calendars = Object.fromEntries(
  Object.values(stores).map(({ id, timeZone }) => [id, new Intl.DateTimeFormat("sv-SE", { timeZone })]),
);
export const dayAt = (store, time) => calendars[store].format(new Date(time));

/**
 * 2.x wrote the time in Chicago, where the hour from 01:00 came twice on 2 November. For two days it ran on a standby,
 * whose clock was an hour ahead. Nothing was written within an hour of either switch.
 */
function fromHost(clock, isWinter = clock >= "2025-11-02 02") {
  const isStandby = clock >= "2025-10-29 13:00:00" && clock < "2025-10-31 03:20:00";
  return utc(`${clock.replace(" ", "T")}${isStandby ? "-04:00" : isWinter ? "-06:00" : "-05:00"}`);
}

export function oldOrders() {
  const all = rows("orders-v2.jsonl");
  const firstOfWinter = all.findIndex((row, at) => row.created < all[at - 1]?.created);
  return all.map((row, at) => ({
    id: `ord_${row.no}`,
    store: row.shop,
    customer: `cus_${row.account}`,
    status: { open: "pending", captured: "paid", dispatched: "shipped", void: "cancelled" }[row.state],
    placedAt: fromHost(row.created, at >= firstOfWinter),
    coupon: row.promo || null,
    lines: row.items.map(([sku, quantity, unitPrice]) => ({ sku, quantity, unitPrice })),
    refunds: row.credits.map(({ created, amount, items }) => ({
      refundedAt: fromHost(created),
      amount,
      lines: items.map(([sku, quantity]) => ({ sku, quantity })),
    })),
  }));
}

/** Tills sent these again after a timeout. Billing's feed has no payout for them. */
const UNPAID = ["ref_985_2", "ref_990_2", "ref_1005_2", "ref_1007_2"];
export const hasUnpaidRefund = ({ id }) => UNPAID.some((refund) => id === `ord_${refund.split("_")[1]}`);

export const recentOrders = () =>
  rows("orders.jsonl").map((order) => ({ ...order, refunds: order.refunds.filter(({ id }) => !UNPAID.includes(id)) }));
export const seedOrders = () => [...oldOrders(), ...recentOrders()];

export function keptOf({ lines, refunds }) {
  const returned = refunds.flatMap((refund) => refund.lines);
  const gone = (sku) => sum(returned.map((line) => (line.sku === sku ? line.quantity : 0)));
  return lines.map(({ sku, quantity }) => ({ sku, quantity: quantity - gone(sku) })).filter((line) => line.quantity);
}

export const statusOf = (order) => (keptOf(order).length === 0 ? "refunded" : order.status);

export const inListOrder = (orders) =>
  orders.toSorted((a, b) => Date.parse(b.placedAt) - Date.parse(a.placedAt) || b.id.slice(4) - a.id.slice(4));

function discountsOf(values, coupon, currency) {
  const whole = sum(values);
  if (!coupon || whole === 0) return values.map(() => 0);
  const amount = coupon.percent
    ? Math.round((whole * coupon.percent) / 100)
    : Math.min(whole, coupon.amounts[currency]);
  const parts = values.map((value) => ({
    units: Math.floor((amount * value) / whole),
    rest: (amount * value) % whole,
  }));
  const spare = amount - sum(parts.map(({ units }) => units));
  for (const part of parts.toSorted((a, b) => b.rest - a.rest).slice(0, spare)) part.units++;
  return parts.map(({ units }) => units);
}

function roundTax(exact, store) {
  const below = Math.floor(exact);
  if (store === "tyo") return below;
  return exact - below === 0.5 ? below + (below % 2) : Math.round(exact);
}

/** Billing's invoice for an order. `exactTaxes` has each rate's tax before rounding. */
export function invoiceOf(order) {
  const { currency, shipping: terms, tax: periods } = stores[order.store];
  const { rates } = periods.findLast(({ firstDay }) => firstDay <= dayAt(order.store, order.placedAt));
  const items = order.lines.map(({ sku, quantity, unitPrice = products[sku].prices[currency] }) => {
    // New York taxes confectionery as general goods.
    const category = order.store === "nyc" && sku === "BAR-CHOC" ? "general" : products[sku].category;
    return { sku, quantity, value: quantity * unitPrice, rate: rates[category] ?? 0, isGoods: category !== "voucher" };
  });
  const eligible = items.map(({ isGoods, value }) => (isGoods ? value : 0));
  const discounts = discountsOf(eligible, coupons[order.coupon], currency);
  const lines = items.map((item, at) => ({ ...item, discount: discounts[at], net: item.value - discounts[at] }));
  const goods = lines.filter(({ isGoods }) => isGoods);
  const shipping = goods.length > 0 && sum(goods.map(({ net }) => net)) < terms.freeFrom ? terms.fee : 0;
  const taxed = [...lines, { net: shipping, rate: Math.max(0, ...goods.map(({ rate }) => rate)) }];
  const exactTaxes = [...new Set(taxed.map(({ rate }) => rate))].map(
    (rate) => (rate * sum(taxed.map((part) => (part.rate === rate ? part.net : 0)))) / 100,
  );
  const tax = sum(exactTaxes.map((exact) => roundTax(exact, order.store)));
  const [subtotal, discount] = [sum(lines.map(({ value }) => value)), sum(discounts)];
  const totals = { subtotal, discount, shipping, tax, total: subtotal - discount + shipping + tax };
  return { lines, totals, exactTaxes };
}
