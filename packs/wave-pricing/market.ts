// What a product costs us, and what rivals ask for it.
import type { Random } from "holdto";
import { type Offer, type Purchase, type Quote, TODAY } from "./state.ts";

/** What a unit costs more with each tier down. */
export const TIER_STEP = 180;

export type Sellers = Record<"good" | "other" | "grey" | "revoked", string>;

/** `unitPrice` is the one that applies: the middle tier of the quote that is valid today. */
export function supplyOf(random: Random, sku: string, currency: Quote["currency"]) {
  const unitPrice = random.int(2600, 6400);
  const step = random.pick([200, 250, 300]);
  const terms: [Quote["status"], Quote["days"], number][] = [
    ["accepted", [10, 79], unitPrice - random.int(200, 300)],
    ["accepted", [80, 119], unitPrice],
    ["declined", [90, 150], unitPrice - random.int(350, 450)],
    ["accepted", [120, 200], unitPrice + random.int(200, 300)],
  ];
  const quotes = random.shuffle(terms).map(([status, days, middle], at): Quote => {
    const tiers = [1, step, step * 2].map((fromUnits, tier) => ({
      fromUnits,
      unitPrice: middle + (1 - tier) * TIER_STEP,
    }));
    return { id: `Q-${sku.slice(4)}-${at + 1}`, sku, status, days, currency, tiers };
  });
  const sizes = [step - random.int(20, 60), random.int(70, 110), step + random.int(0, 40)];
  const purchases = sizes.map(
    (units, at): Purchase => ({
      ...{ id: `PO-${sku.slice(4)}-${at + 1}`, sku, units },
      status: at === 2 ? "cancelled" : "confirmed",
    }),
  );
  return { unitPrice, quotes, purchases };
}

/** `best` is the lowest comparable price. Every offer below it fails the policy in one way. */
export function offersOf(random: Random, sku: string, best: number, packOf: number, sellers: Sellers): Offer[] {
  const offer = (each: number, changes: Partial<Offer> = {}): Offer => {
    const { packOf = 1, shippingCents = random.pick([0, 0, 350]) } = changes;
    return {
      ...{ sku, seller: random.pick([sellers.good, sellers.other]), seenDay: TODAY - random.int(0, 5) },
      ...{ condition: "new", inStock: true, packOf, packCents: each * packOf - shippingCents, shippingCents },
      ...changes,
    };
  };
  const below = (): number => best - random.int(120, 600);
  return random.shuffle([
    offer(best, { packOf, shippingCents: random.pick([400, 600]) }),
    offer(best + random.int(130, 300), { shippingCents: 995 }),
    offer(best + random.int(310, 700)),
    offer(below(), { condition: "refurbished" }),
    offer(below(), { inStock: false }),
    offer(below(), { seenDay: TODAY - random.int(9, 14) }),
    offer(below(), { seller: sellers.grey }),
    offer(below(), { seller: sellers.revoked }),
  ]);
}
