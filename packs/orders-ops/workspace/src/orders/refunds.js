import { sum } from "../lib/money.js";
import { priceOrder } from "../pricing/price.js";
import { unitsKept } from "./status.js";

function returnsTheRest(order, returned) {
  return sum(returned, (line) => line.quantity) === sum(order.lines, (line) => unitsKept(order, line));
}

/** What to pay back for the returned units. */
export function refundAmount(order, returned, reference) {
  const { lines, totals } = priceOrder(order, reference);
  const goods = sum(returned, ({ sku, quantity }) => {
    const line = lines.find((each) => each.sku === sku);
    const paidPerUnit = Math.round((line.net + line.tax) / line.quantity);
    return paidPerUnit * quantity;
  });
  return goods + (returnsTheRest(order, returned) ? totals.shipping : 0);
}
