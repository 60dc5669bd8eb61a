const PLACES = { EUR: 2, JPY: 0, KWD: 3 };

export function placesOf(currency) {
  if (!Object.hasOwn(PLACES, currency)) throw new Error(`unknown currency ${currency}`);
  return PLACES[currency];
}

/** Release 2 counted hundredths of the major unit, whatever the currency. */
export function fromHundredths(hundredths, currency) {
  return Math.round((hundredths * 10 ** placesOf(currency)) / 100);
}

/** For messages: 123456 in EUR is "1,234.56 EUR". */
export function describeAmount(amount, currency) {
  const places = placesOf(currency);
  return `${(amount / 10 ** places).toLocaleString("en-GB", { maximumFractionDigits: places })} ${currency}`;
}
