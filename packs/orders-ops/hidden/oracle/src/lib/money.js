// Amounts are integers, in the currency's minor unit.

export const sum = (items, amountOf = (item) => item) => items.reduce((total, item) => total + amountOf(item), 0);

export const percentOf = (amount, percent) => Math.round((amount * percent) / 100);

/** Divides an amount in proportion to the weights. Units left over go to the largest fractions, earliest first. */
export function share(amount, weights) {
  const whole = sum(weights);
  if (whole === 0) return weights.map(() => 0);
  const shares = weights.map((weight) => Math.floor((amount * weight) / whole));
  const fraction = (index) => (amount * weights[index]) % whole;
  const queue = [...weights.keys()].sort((a, b) => fraction(b) - fraction(a));
  for (const index of queue.slice(0, amount - sum(shares))) shares[index] += 1;
  return shares;
}

/** As a plain decimal: 1050 with two decimals is "10.50". */
export function formatAmount(amount, decimals) {
  return (amount / 10 ** decimals).toFixed(decimals);
}
