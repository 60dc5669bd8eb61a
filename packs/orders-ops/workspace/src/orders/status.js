import { conflict } from "../lib/errors.js";
import { sum } from "../lib/money.js";

export const STATUSES = ["pending", "paid", "shipped", "cancelled", "refunded"];

const MOVES = {
  pay: { from: "pending", to: "paid" },
  ship: { from: "paid", to: "shipped" },
  cancel: { from: "pending", to: "cancelled" },
};

/** How many units of a line the customer has not returned. */
export function unitsKept(order, { sku, quantity }) {
  const returned = order.refunds.flatMap((refund) => refund.lines).filter((line) => line.sku === sku);
  return quantity - sum(returned, (line) => line.quantity);
}

export function statusOf(order) {
  return order.lines.every((line) => unitsKept(order, line) === 0) ? "refunded" : order.status;
}

export const isSale = (order) => order.status === "paid" || order.status === "shipped";

export function statusAfter(order, action) {
  const { from, to } = MOVES[action];
  if (order.status !== from) throw conflict(`Cannot ${action} an order that is ${statusOf(order)}`);
  return to;
}
