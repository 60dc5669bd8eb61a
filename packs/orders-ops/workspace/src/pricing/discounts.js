import { percentOf, share, sum } from "../lib/money.js";

/** The discount on each line. */
export function discountsFor(lines, coupon, store) {
  const eligible = lines.map((line) => (line.category === "voucher" ? 0 : line.unitPrice * line.quantity));
  if (!coupon) return eligible.map(() => 0);
  const base = sum(eligible);
  const amount = coupon.percent ? percentOf(base, coupon.percent) : Math.min(coupon.amounts[store.currency], base);
  return share(amount, eligible);
}
