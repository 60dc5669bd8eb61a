import { sum } from "../lib/money.js";

export function shippingFor(lines, store) {
  const goods = lines.filter((line) => line.category !== "voucher");
  if (goods.length === 0) return 0;
  const value = sum(goods, (line) => line.net);
  return value >= store.shipping.freeFrom ? 0 : store.shipping.fee;
}
