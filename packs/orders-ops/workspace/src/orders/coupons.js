import { dayOf } from "../lib/dates.js";
import { refused } from "../lib/errors.js";

/** Throws unless a new order may use its coupon. */
export function checkCoupon(order, reference) {
  if (order.coupon === null) return;
  const coupon = reference.coupons.get(order.coupon);
  if (!coupon) throw refused("coupon_refused", `There is no coupon ${order.coupon}`);
  const day = dayOf(order.placedAt);
  if (day < coupon.firstDay || day > coupon.lastDay)
    throw refused("coupon_refused", `${coupon.code} is valid from ${coupon.firstDay} to ${coupon.lastDay}`);
}
