import { dayOf } from "../lib/dates.js";
import { percentOf } from "../lib/money.js";

/** The store's rates for an order, in percent, by category. */
export function ratesFor(order, store) {
  const day = dayOf(order.placedAt);
  const { rates } = store.tax.findLast(({ firstDay }) => firstDay <= day) ?? store.tax[0];
  return { ...rates, voucher: 0 };
}

export const taxOnLine = (line, rates) => percentOf(line.net, rates[line.category]);

export const taxOnShipping = (shipping, rates) => percentOf(shipping, rates.general);
