// Amounts are integers, in the currency's minor unit.

export const sum = (items, amountOf = (item) => item) => items.reduce((total, item) => total + amountOf(item), 0);

export const percentOf = (amount, percent) => Math.round((amount * percent) / 100);

/** Divides an amount in proportion to the weights. */
export function share(amount, weights) {
  const whole = sum(weights);
  return weights.map((weight) => (whole === 0 ? 0 : Math.round((amount * weight) / whole)));
}

/** As a plain decimal: 1050 with two decimals is "10.50". */
export function formatAmount(amount, decimals) {
  return (amount / 10 ** decimals).toFixed(decimals);
}
