import { inUtc } from "../lib/dates.js";
import { sum } from "../lib/money.js";
import { priceOrder } from "../pricing/price.js";
import { statusOf } from "./status.js";

const presentLine = ({ category, ...line }) => line;

export const presentRefund = (refund) => ({ ...refund, refundedAt: inUtc(refund.refundedAt) });

const dayIn = ({ timeZone }, timestamp) => new Date(timestamp).toLocaleDateString("sv-SE", { timeZone });

export function presentOrder(order, reference) {
  const store = reference.stores.get(order.store);
  const { lines, totals } = priceOrder(order, reference);
  return {
    ...order,
    status: statusOf(order),
    placedAt: inUtc(order.placedAt),
    businessDay: dayIn(store, order.placedAt),
    currency: store.currency,
    lines: lines.map(presentLine),
    totals: { ...totals, refunded: sum(order.refunds, (refund) => refund.amount) },
    refunds: order.refunds.map((refund) => ({
      ...presentRefund(refund),
      businessDay: dayIn(store, refund.refundedAt),
    })),
  };
}
