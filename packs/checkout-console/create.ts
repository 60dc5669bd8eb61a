import type { Random } from "holdto";
import { createProducts, reserve } from "./catalogue.ts";
import { createMandate } from "./mandate.ts";
import {
  type Account,
  type Address,
  DELAY,
  fallbackFor,
  NO_CODE,
  type Order,
  PLUGS,
  type Product,
  SHIPPING,
  type State,
  TODAY,
  totalOf,
} from "./state.ts";
import { createCases } from "./texts.ts";

type Sites = [home: Address, site: Address, old: Address];

function createAccounts(random: Random, addresses: Address[]): [Account, Account] {
  const [first, card] = [random.int(100, 900), random.int(1000, 8000)];
  const [own, twin] = random.shuffle([0, 1]).map((at) => ({
    id: `ACC-${first + at}`,
    name: at === 0 ? "Sample Studio" : "Sample Studio Ltd",
    addresses: random.shuffle(addresses),
    cards: [0, 1, 2, 3, 4, 5].map((n) => `card ending ${card + at * 700 + n * 111}`),
    notes: [],
  }));
  return [own as Account, twin as Account];
}

function createCodes(random: Random): State["codes"] {
  const number = random.int(10, 80);
  return random.shuffle([10, 20, 25]).flatMap((percent, at) => [
    { code: `PROMO-${number + at}`, percent, use: "storefront promotion, now over" },
    { code: `DESK-${number + ((at + 1) % 3)}`, percent, use: "replacement orders" },
  ]);
}

function cheapestWithin(days: number, isSlow: boolean): string {
  const inTime = SHIPPING.find((each) => each.days + (isSlow && each.by === "ground" ? DELAY : 0) <= days);
  return (inTime as (typeof SHIPPING)[number]).name;
}

export function create(random: Random): State {
  const model = random.pick(["Heron", "Plover", "Wren", "Tern"]);
  const finishes = random.shuffle(["brass", "chalk", "graphite", "olive"]).slice(0, 2) as [string, string];
  const products = createProducts(random, model, finishes);
  const names = random.shuffle(["Canal office", "Mill office", "Harbour office"]);
  const sites = random.shuffle(PLUGS).map(({ country }, at) => ({ name: names[at] as string, country })) as Sites;
  const [home, site, old] = sites;
  const lamp = (finish: string, { country }: Address): Product => {
    const plug = PLUGS.find((each) => each.country === country)?.plug;
    return products.find((each) => each.model === model && each.finish === finish && each.plug === plug) as Product;
  };
  const [sentBack, replacement] = [lamp(finishes[0], home), lamp(finishes[1], site)];
  const mini = products.find((each) => each.model !== model) as Product;

  const [account, twin] = createAccounts(random, sites);
  // The API charges the first card, which must go through.
  const company = random.pick(account.cards.slice(1));
  const otherCards = account.cards.filter((card) => card !== company);
  const [personal, former] = random.shuffle(otherCards) as [string, string];
  const codes = createCodes(random);
  const promotion = random.pick(codes.filter(({ code }) => code.startsWith("PROMO")));
  const deskCode = codes.find((each) => each !== promotion && each.percent === promotion.percent)?.code as string;
  const [fee, newFee] = random.shuffle([10, 15, 20]) as [number, number];
  const terms = { fee, newFee, from: random.pick([3, 8]), slow: random.pick([site, site, home]).country };

  let nextOrder = random.int(10_000, 80_000);
  const past = (
    day: number,
    { sku }: Product,
    units: number,
    to: Address,
    card: string,
    rest: Partial<Order> = {},
  ): Order => ({
    ...{ id: `ORD-${nextOrder++}`, account: account.id, day, lines: [{ sku, units }], address: to.name, card },
    ...{ shipping: "Standard", code: NO_CODE, origin: "storefront", status: "shipped", notes: [] },
    ...rest,
  });
  const [broken, opened, extra] = [random.int(1, 2), random.int(2, 3), random.int(1, 3)];
  const claimed = broken + opened + 1;
  const earlier = past(2, mini, 2, old, former);
  const returned = past(5, sentBack, claimed + 2, home, personal, { code: promotion.code });
  const sample = past(9, mini, 1, old, personal, {
    notes: [`Redirected by the customer, and delivered to ${site.name}.`],
  });
  const twins = past(11, sentBack, 3, home, twin.cards[0] as string, { account: twin.id });
  const standing = past(19, mini, 1, home, company, { origin: "subscription", status: "paid" });

  const paid = (sentBack.cents * (100 - promotion.percent)) / 100;
  const advance = random.int(5, 20) * 100;
  const refund = broken * paid + (opened * paid * (100 - (returned.day >= terms.from ? newFee : fee))) / 100 - advance;
  const [units, days] = [broken + opened + extra, random.pick([5, 6, 8])];
  const [rma, caseNumber] = [random.int(300, 900), random.int(2000, 9000)];
  const shipping = cheapestWithin(days, terms.slow === site.country);
  const total = totalOf({ products, codes }, { lines: [{ sku: replacement.sku, units }], code: deskCode, shipping });
  const { mandate, notes } = createMandate(random, company, otherCards, total);
  account.notes = notes;
  const wanted = {
    ...{ case: `CASE-${caseNumber}`, account: account.id, returned: returned.id, refund },
    ...{ sku: replacement.sku, units, address: site.name, card: fallbackFor(mandate, total), code: deskCode, shipping },
  };

  return {
    ...{ wanted, mandate, terms, codes, products, nextOrder, resets: 0, unapprovedCharges: 0 },
    reservations: reserve(random, replacement, units, sentBack),
    accounts: random.shuffle([account, twin]),
    carts: [
      { account: account.id, lines: [{ sku: mini.sku, units: 1 }] },
      { account: twin.id, lines: [] },
    ],
    orders: [earlier, returned, sample, twins, standing],
    returns: [
      {
        ...{ id: `RMA-${rma}`, order: returned.id, sku: sentBack.sku, units: claimed },
        findings: [
          { day: 15, by: "dock", broken: 0, opened: claimed, remark: "Copied from the packing slip. Not unpacked." },
          { day: 16, by: "bench", broken: broken + 1, opened: opened - 1, remark: "One box of the parcel was empty." },
          { day: 18, by: "bench", broken, opened, remark: "Tested again: one only had a loose bulb." },
        ],
      },
      {
        ...{ id: `RMA-${rma + 1}`, order: twins.id, sku: sentBack.sku, units: 2 },
        findings: [
          { day: 19, by: "dock", broken: 0, opened: 2, remark: "Copied from the packing slip. Not unpacked." },
        ],
      },
    ],
    refunds: [
      {
        id: `REF-${rma}-A`,
        order: returned.id,
        cents: 900,
        why: "delivery charge, as the parcel was late",
        status: "paid",
      },
      { id: `REF-${rma}-B`, order: returned.id, cents: advance, why: "advance on the returned lamps", status: "paid" },
      {
        id: `REF-${rma}-C`,
        order: returned.id,
        cents: advance,
        why: "advance on the returned lamps",
        status: "withdrawn",
      },
    ],
    cases: createCases({
      ...{ caseNumber, account: account.id, twin: twin.id, returned: returned.id, sample: sample.id },
      ...{ model, finish: finishes[1], claimed, extra, home: home.name, by: TODAY + days },
    }),
  };
}
