import { sum } from "../lib/money.js";
import { priceOrder } from "../pricing/price.js";
import { unitsKept } from "./status.js";

function returnsTheRest(order, returned) {
  return sum(returned, (line) => line.quantity) === sum(order.lines, (line) => unitsKept(order, line));
}

/** What to pay back for the returned units. */
export function refundAmount(order, returned, reference) {
  const { lines, totals } = priceOrder(order, reference);
  const left = Math.max(0, totals.total - sum(order.refunds, (refund) => refund.amount));
  if (returnsTheRest(order, returned)) return left;
  const paid = sum(returned, ({ sku, quantity }) => {
    const line = lines.find((each) => each.sku === sku);
    return (line.net * quantity * (100 + line.rate)) / (line.quantity * 100);
  });
  return Math.min(left, Math.round(paid));
}
