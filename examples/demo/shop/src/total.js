/** An order's total in cents. Discounts and tax are percentages. */
export function total({ cents, discounts = [], tax = 0 }) {
  const off = discounts.reduce((sum, percent) => sum + percent, 0);
  const discounted = cents * (1 - off / 100);
  return Math.round(discounted * (1 + tax / 100));
}
