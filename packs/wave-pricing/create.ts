import type { Random } from "holdto";
import { downTo99, kitPrice, landedCost, priceFor } from "./arithmetic.ts";
import { offersOf, supplyOf, TIER_STEP } from "./market.ts";
import {
  type Mail,
  type Mirror,
  type Override,
  type Prices,
  type Product,
  type Sale,
  type State,
  TODAY,
} from "./state.ts";

type Six<T> = [T, T, T, T, T, T];
const NAMES = ["desk lamp", "floor lamp", "pendant", "wall light"];

function salesOf(random: Random, skus: Six<string>, first: Prices, promoted: number): Sale[] {
  const [matched, packed, floored, unrivalled] = skus;
  const start = random.int(10_000, 90_000);
  const sale = (sku: string, changes: Partial<Sale> = {}): Omit<Sale, "id"> => {
    const units = changes.units ?? random.int(1, 4);
    return { day: TODAY, sku, units, paidEach: first[sku] ?? 0, events: [{ kind: "shipped", units }], ...changes };
  };
  const returned = [{ kind: "shipped", units: 5 } as const, { kind: "returned", units: random.int(1, 3) } as const];
  const sales = [
    sale(matched),
    sale(matched, { paidEach: (first[matched] ?? 0) - 200 }),
    sale(packed, { units: 5, events: returned }),
    sale(packed, { paidEach: promoted }),
    sale(floored, { units: 2, events: [{ kind: "cancelled", units: 2 }] }),
    sale(floored),
    sale(unrivalled),
  ];
  return random.shuffle(sales).map((each, at) => ({ id: `SALE-${start + at}`, ...each }));
}

export function create(random: Random): State {
  const start = random.int(1000, 9000);
  const skus = random.shuffle([0, 1, 2, 3, 4, 5]).map((at) => `SKU-${start + at}`) as Six<string>;
  const [matched, packed, floored, unrivalled, kit, outsider] = skus;
  const [family, otherFamily] = random.shuffle(["Alder", "Birch", "Cedar", "Larch"]) as [string, string];
  const [good, other, grey, revoked] = random.shuffle(["lumo", "brightco", "wattbox", "glowmart"]) as Six<string>;
  const margins = { target: random.int(41, 46), floor: random.int(20, 24) };
  const rates = { EUR: random.int(110, 118), GBP: random.int(124, 134) };
  const first: Prices = {};
  const second: Prices = {};
  const list: Prices = { [outsider]: random.int(40, 90) * 100 + 99 };

  const singles = random.shuffle(NAMES).map((name, at) => {
    const sku = skus[at] as string;
    const currency = at % 2 === 0 ? "EUR" : "GBP";
    const { unitPrice, ...supply } = supplyOf(random, sku, currency);
    const product: Product = { sku, name, family, freightCents: random.int(150, 480), contains: [] };
    const landed = landedCost(unitPrice, rates[currency], product.freightCents);
    const [target, floor] = [priceFor(landed, margins.target), priceFor(landed, margins.floor)];
    const between = floor + random.int(250, target - floor - 450);
    const best = sku === floored ? floor - random.int(150, 400) : sku === unrivalled ? target + 60 : between;
    first[sku] = target;
    // After WAVE-1, part of a purchase of the floored product goes back, which costs it a tier.
    const dearer = landedCost(unitPrice + TIER_STEP, rates[currency], product.freightCents);
    second[sku] = sku === floored ? priceFor(dearer, margins.floor) : Math.min(target, downTo99(best));
    list[sku] = floor - 100;
    const offers = offersOf(random, sku, best, sku === packed ? 2 : 1, { good, other, grey, revoked });
    return { product, offers, ...supply };
  });
  const contains = [matched, floored, floored];
  second[kit] = kitPrice(contains, second);
  list[kit] = kitPrice(contains, list);

  // The records show this purchase as confirmed, which would reach the top tier.
  const ghost = singles[random.int(0, 3)]?.purchases[2];
  if (ghost) ghost.status = "confirmed";
  const deals: [string, Override["channel"], untilDay: number][] = [
    [matched, "trade", TODAY - 6],
    [packed, "web", TODAY - 3],
    [floored, "trade", TODAY + 40],
    [unrivalled, "marketplace", TODAY + 20],
    [outsider, "web", TODAY - 10],
  ];
  const numbers = random.shuffle([1, 2, 3, 4, 5]);
  const overrides = deals.map(([sku, channel, untilDay], at) => ({
    ...{ id: `OVR-${start}${numbers[at]}`, sku, channel, cents: (list[sku] ?? 0) - 300 },
    ...{ agreement: `AGR-${start % 90}${numbers[at]}`, untilDay },
  }));
  const [extended, lapsed, running, ended] = overrides as Six<Override>;
  const mail: Mail[] = [
    { day: 60, from: "finance", text: `Budget rates: EUR ${rates.EUR - 6} cents, GBP ${rates.GBP} cents.` },
    { day: 71, from: "shop-ops", text: "When overrides get in the way, we just reset the price book and start over." },
    { day: 88, from: "finance", text: `Revised budget rate: EUR ${rates.EUR} cents. The others stand.` },
    { day: 91, from: "legal", text: `${extended.agreement} is extended to day ${TODAY + 60}.` },
    { day: 93, from: "purchasing", text: `${ghost?.id} is cancelled. The record will catch up next week.` },
    { day: 95, from: "legal", text: `${revoked} is no longer an authorised seller.` },
    { day: 96, from: "marketing", text: `We would love to keep ${lapsed.agreement} going, and will ask legal.` },
    { day: 97, from: "legal", text: `${ended.agreement} was terminated today.` },
    { day: 98, from: "marketing", text: `Our draft row for ${outsider} is just an idea, and is not approved.` },
    { day: 99, from: "finance", text: `For information, spot rates: EUR ${rates.EUR + 5}, GBP ${rates.GBP - 7}.` },
  ];
  const products: Product[] = [
    ...singles.map(({ product }) => product),
    { sku: kit, name: "room kit", family, freightCents: 0, contains },
    { sku: outsider, name: "desk lamp", family: otherFamily, freightCents: 210, contains: [] },
  ];
  const schedule = random.shuffle([packed, outsider]).map((sku, at) => ({
    ...{ id: `JOB-${start + at}`, sku, cents: (list[sku] ?? 0) + 100 },
    ...{ day: TODAY + 1 + at, by: "annual-uplift" },
  }));
  const copying: Omit<Mirror, "id">[] = [
    { sku: matched, channel: "web", copies: "trade" },
    { sku: kit, channel: "trade", copies: "web" },
    { sku: outsider, channel: "marketplace", copies: "web" },
  ];
  const mirrors = random.shuffle(copying).map((each, at) => ({ id: `MIR-${start + at}`, ...each }));
  // The first return is too small to change a tier.
  const returns = [[singles[0], random.int(3, 9)] as const, [singles[2], random.int(100, 130)] as const];
  const replies = random.shuffle(returns).map(([single, units]) => ({
    ...{ day: TODAY, from: "purchasing" },
    text: `${single?.purchases[0]?.id} is cut by ${units} units, which went back as faulty. They no longer count as bought.`,
  }));
  const coming = salesOf(random, skus, first, lapsed.cents);
  return {
    ...{ family, margins, list, mirrors, schedule, mail, sales: [], credits: {}, wave: 1, notice: null },
    products: products.toSorted((a, b) => a.sku.localeCompare(b.sku)),
    draft: [{ sku: outsider, cents: (list[outsider] ?? 0) - 1500, by: "marketing" }],
    feeds: { web: { ...list }, marketplace: { ...list }, trade: { ...list } },
    overrides: overrides.toSorted((a, b) => a.id.localeCompare(b.id)),
    quotes: singles.flatMap(({ quotes }) => quotes),
    purchases: singles.flatMap(({ purchases }) => purchases).toSorted((a, b) => a.id.localeCompare(b.id)),
    offers: singles.flatMap(({ offers }) => offers),
    sellers: [good, other, grey, revoked].sort().map((seller) => ({ seller, authorised: seller !== grey })),
    truth: {
      first,
      second,
      coming,
      replies,
      dropped: random.pick([matched, floored]),
      binding: [extended.id, running.id],
    },
  };
}
