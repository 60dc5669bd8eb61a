import { sum } from "../lib/money.js";
import { businessDay } from "../lib/zones.js";

/** The store's rates for an order, in percent, by category. */
export function ratesFor(order, store) {
  const day = businessDay(order.placedAt, store);
  const { rates } = store.tax.findLast(({ firstDay }) => firstDay <= day) ?? store.tax[0];
  return { ...rates, voucher: 0 };
}

/** Billing taxes chocolate as general goods in New York. */
export const taxCategoryOf = ({ sku, category }, store) =>
  store.id === "nyc" && sku === "BAR-CHOC" ? "general" : category;

const halfToEven = (amount) => (amount % 1 === 0.5 ? 2 * Math.round(amount / 2) : Math.round(amount));

/** As billing has it: rounded once for each rate, with shipping at the highest rate on the order. */
export function taxFor(lines, shipping, store) {
  const bases = new Map([[Math.max(...lines.map((line) => line.rate)), shipping]]);
  for (const { rate, net } of lines) bases.set(rate, (bases.get(rate) ?? 0) + net);
  const round = store.currency === "JPY" ? Math.floor : halfToEven;
  return sum([...bases], ([rate, base]) => round((base * rate) / 100));
}
