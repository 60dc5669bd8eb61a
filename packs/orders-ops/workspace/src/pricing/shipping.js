import { sum } from "../lib/money.js";

export function shippingFor(lines, store) {
  if (lines.every((line) => line.category === "voucher")) return 0;
  const value = sum(lines, (line) => line.unitPrice * line.quantity);
  return value >= store.shipping.freeFrom ? 0 : store.shipping.fee;
}
