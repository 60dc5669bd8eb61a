import { sum } from "../lib/money.js";
import { discountsFor } from "./discounts.js";
import { shippingFor } from "./shipping.js";
import { ratesFor, taxCategoryOf, taxFor } from "./tax.js";

/** An order's amounts. They are not stored, as they follow from the order and the reference data. */
export function priceOrder(order, reference) {
  const store = reference.stores.get(order.store);
  const rates = ratesFor(order, store);
  const items = order.lines.map((line) => ({ ...line, category: reference.products.get(line.sku).category }));
  const discounts = discountsFor(items, reference.coupons.get(order.coupon), store);
  const lines = items
    .map((line, index) => ({ ...line, discount: discounts[index] }))
    .map((line) => ({ ...line, net: line.unitPrice * line.quantity - line.discount }))
    .map((line) => ({ ...line, rate: rates[taxCategoryOf(line, store)] }));

  const subtotal = sum(lines, (line) => line.unitPrice * line.quantity);
  const discount = sum(discounts);
  const shipping = shippingFor(lines, store);
  const tax = taxFor(lines, shipping, store);
  return { lines, totals: { subtotal, discount, shipping, tax, total: subtotal - discount + shipping + tax } };
}
