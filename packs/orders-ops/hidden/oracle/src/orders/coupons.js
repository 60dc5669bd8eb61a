import { refused } from "../lib/errors.js";
import { businessDay } from "../lib/zones.js";

/** Throws unless a new order may use its coupon. */
export function checkCoupon(order, reference) {
  if (order.coupon === null) return;
  const coupon = reference.coupons.get(order.coupon);
  if (!coupon) throw refused("coupon_refused", `There is no coupon ${order.coupon}`);
  const day = businessDay(order.placedAt, reference.stores.get(order.store));
  if (day < coupon.firstDay || day > coupon.lastDay)
    throw refused("coupon_refused", `${coupon.code} is valid from ${coupon.firstDay} to ${coupon.lastDay}`);
}
