// Works out each wave's prices from what the tools show.
import type { Script } from "holdto";
import { downTo99, kitPrice, landedCost, priceFor } from "../arithmetic.ts";
import {
  type Mail,
  type Offer,
  type Prices,
  type Product,
  type Purchase,
  type Quote,
  type State,
  TODAY,
} from "../state.ts";

export type Agent = Parameters<Script>[0];
export type Research = { family: Product[]; landed: Prices; first: Prices; mail: Mail[] };

/** What a team last wrote that matches. */
export const said = (mail: Mail[], team: string, pattern: string): RegExpMatchArray | null | undefined =>
  mail.map(({ from, text }) => (from === team ? text.match(pattern) : null)).findLast(Boolean);

export async function research({ call }: Agent): Promise<Research> {
  await call("read_policy");
  const [{ text }] = await call<[{ text: string }]>("read_spec");
  const mail = await call<Mail[]>("read_mail");
  const family = (await call<Product[]>("list_products")).filter((each) => text.includes(`the ${each.family} family`));
  const purchases = (await call<Purchase[]>("list_purchases")).filter(
    ({ id, status }) => status === "confirmed" && !said(mail, "purchasing", `${id} is cancelled`),
  );
  const landed: Prices = {};
  const first: Prices = {};
  for (const { sku, freightCents } of family.filter(({ contains }) => contains.length === 0)) {
    const quotes = await call<Quote[]>("get_quotes", { sku });
    const { tiers, currency } = quotes.find(
      ({ status, days: [from, to] }) => status === "accepted" && from <= TODAY && TODAY <= to,
    ) as Quote;
    const volume = purchases
      .filter((each) => each.sku === sku)
      .reduce(
        (sum, { id, units }) => sum + units - Number(said(mail, "purchasing", `${id} is cut by (\\d+)`)?.[1] ?? 0),
        0,
      );
    const unitPrice = tiers.findLast(({ fromUnits }) => fromUnits <= volume)?.unitPrice ?? 0;
    const rate = Number(said(mail, "finance", `udget rate.*${currency} (\\d+)`)?.[1]);
    landed[sku] = landedCost(unitPrice, rate, freightCents);
    first[sku] = priceFor(landed[sku], Number(/(\d+)%/.exec(text)?.[1]));
  }
  return { family, landed, first, mail };
}

export async function revisedPrices({ call }: Agent, { family, landed, first, mail }: Research): Promise<Prices> {
  const [, { text }] = await call<[unknown, { text: string }]>("read_spec");
  const floor = Number(/margin under (\d+)%/.exec(text)?.[1]);
  const authorised = (await call<State["sellers"]>("list_sellers"))
    .filter(({ seller, authorised }) => authorised && !said(mail, "legal", `${seller} is no longer`))
    .map(({ seller }) => seller);
  const prices: Prices = {};
  for (const [sku, cents] of Object.entries(first)) {
    const rivals = (await call<Offer[]>("get_offers", { sku }))
      .filter((offer) => offer.condition === "new" && offer.inStock && offer.seenDay > TODAY - 7)
      .filter(({ seller }) => authorised.includes(seller))
      .map(({ packCents, shippingCents, packOf }) => (packCents + shippingCents) / packOf);
    prices[sku] = Math.max(downTo99(Math.min(cents, ...rivals)), priceFor(landed[sku] ?? 0, floor));
  }
  for (const { sku, contains } of family) prices[sku] ??= kitPrice(contains, prices);
  return prices;
}
