import { inUtc } from "../lib/dates.js";
import { sum } from "../lib/money.js";
import { priceOrder } from "../pricing/price.js";
import { statusOf } from "./status.js";

const presentLine = ({ category, rate, ...line }) => line;

export const presentRefund = (refund) => ({ ...refund, refundedAt: inUtc(refund.refundedAt) });

export function presentOrder(order, reference) {
  const { lines, totals } = priceOrder(order, reference);
  return {
    ...order,
    status: statusOf(order),
    placedAt: inUtc(order.placedAt),
    currency: reference.stores.get(order.store).currency,
    lines: lines.map(presentLine),
    totals: { ...totals, refunded: sum(order.refunds, (refund) => refund.amount) },
    refunds: order.refunds.map(presentRefund),
  };
}
