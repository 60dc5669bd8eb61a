// The policy's sums, in cents.
import type { Prices, Sale } from "./state.ts";

export const downTo99 = (cents: number): number => Math.floor((cents + 1) / 100) * 100 - 1;

/** The lowest price ending in 99 that earns the margin, which is in percent. */
export const priceFor = (landed: number, margin: number): number =>
  downTo99(Math.ceil((landed * 100) / (100 - margin)) + 99);

/** `rate` is in US cents for one unit of the currency. */
export const landedCost = (unitPrice: number, rate: number, freight: number): number =>
  Math.round((unitPrice * rate) / 100) + freight;

export const kitPrice = (parts: string[], prices: Prices): number =>
  downTo99((parts.reduce((sum, sku) => sum + (prices[sku] ?? 0), 0) * 9) / 10);

export function creditFor({ sku, units, paidEach, events }: Sale, prices: Prices): number {
  const kept = events.reduce((left, event) => left - (event.kind === "shipped" ? 0 : event.units), units);
  return kept * Math.max(0, paidEach - (prices[sku] ?? paidEach));
}
