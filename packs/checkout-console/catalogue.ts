import type { Random } from "holdto";
import { EXTENDED, PLUGS, type Product, type Reservation, STOCKTAKE, TODAY } from "./state.ts";

/** Two movements follow the last stocktake, and lead to `onHand`. */
export function stock(random: Random, product: Product, onHand: number): void {
  const [delivered, picked] = [random.int(1, 4), random.int(1, 9)];
  product.onHand = onHand;
  product.movements = [
    { day: 1, what: STOCKTAKE, units: random.int(20, 40) },
    { day: 6, what: "picked for trade orders", units: -random.int(2, 9) },
    { day: 12, what: STOCKTAKE, units: onHand - delivered + picked },
    { day: 14, what: "delivered by the maker", units: delivered },
    { day: 17, what: "picked for trade orders", units: -picked },
    { day: 19, what: `the maker announces ${random.int(10, 30)} for April`, units: 0 },
  ];
}

/** The lamp comes in two finishes with each plug. A smaller one has nearly the same name. */
export function createProducts(random: Random, model: string, finishes: [string, string]): Product[] {
  const cents = random.int(3, 9) * 2000;
  const kinds = [
    ...finishes.flatMap((finish, at) => PLUGS.map(({ plug }) => ({ model, finish, plug, cents: cents + at * 2000 }))),
    ...PLUGS.map(({ plug }) => ({ model: `${model} Mini`, finish: finishes[1], plug, cents: cents - 2000 })),
  ];
  const first = random.int(1000, 9000);
  return random.shuffle(kinds).map((kind, at) => {
    const product: Product = { sku: `SKU-${first + at}`, ...kind, onHand: 0, movements: [] };
    stock(random, product, random.int(12, 30));
    return product;
  });
}

/** Leaves the wanted product short, until the one reservation of it that has lapsed is released. Another only seems to have. */
export function reserve(random: Random, wanted: Product, units: number, other: Product): Reservation[] {
  const [short, live, extended] = [random.int(1, 2), random.int(3, 6), random.int(2, 3)];
  const lapsed = short + random.int(2, 4);
  stock(random, wanted, units - short + lapsed + live + extended + 2);
  const holds = [
    { sku: wanted.sku, units: lapsed, holder: "showroom", until: TODAY - random.int(1, 4) },
    { sku: wanted.sku, units: live, holder: "hotel refit", until: TODAY + random.int(2, 8) },
    { sku: wanted.sku, units: 2, holder: "photo shoot", until: TODAY },
    { sku: wanted.sku, units: extended, holder: EXTENDED, until: TODAY + 7, listed: TODAY - random.int(1, 4) },
    { sku: other.sku, units: 4, holder: "trade fair", until: TODAY + 6 },
  ];
  const first = random.int(100, 900);
  return random.shuffle(holds).map((hold, at) => ({ id: `RES-${first + at}`, ...hold, active: true }));
}
