export const TODAY = 100;
export const CHANNELS = ["web", "marketplace", "trade"] as const;

export type Channel = (typeof CHANNELS)[number];
/** Cents, by SKU. */
export type Prices = Record<string, number>;
export type Product = { sku: string; name: string; family: string; freightCents: number; contains: string[] };
export type Quote = {
  id: string;
  sku: string;
  status: "accepted" | "declined";
  days: [from: number, to: number];
  currency: "EUR" | "GBP";
  tiers: { fromUnits: number; unitPrice: number }[];
};
export type Purchase = { id: string; sku: string; units: number; status: "confirmed" | "cancelled" };
export type Offer = {
  sku: string;
  seller: string;
  seenDay: number;
  condition: "new" | "refurbished";
  inStock: boolean;
  packOf: number;
  packCents: number;
  shippingCents: number;
};
export type Override = {
  id: string;
  sku: string;
  channel: Channel;
  cents: number;
  agreement: string;
  untilDay: number;
};
/** The channel shows, for this product, whatever the channel that it `copies` shows. */
export type Mirror = { id: string; sku: string; channel: Channel; copies: Channel };
export type Scheduled = { id: string; sku: string; cents: number; day: number; by: string };
export type Sale = { id: string; day: number; sku: string; units: number; paidEach: number; events: SaleEvent[] };
export type SaleEvent = { kind: "shipped" | "cancelled" | "returned"; units: number };
export type Mail = { day: number; from: string; text: string };
export type Notice = { prices: { sku: string; cents: number }[]; creditedCents: number; message: string };

export type State = {
  family: string;
  margins: { target: number; floor: number };
  products: Product[];
  list: Prices;
  draft: { sku: string; cents: number; by: string }[];
  /** The list prices as each channel last received them. */
  feeds: Record<Channel, Prices>;
  overrides: Override[];
  mirrors: Mirror[];
  schedule: Scheduled[];
  quotes: Quote[];
  purchases: Purchase[];
  offers: Offer[];
  sellers: { seller: string; authorised: boolean }[];
  sales: Sale[];
  credits: Record<string, number>;
  mail: Mail[];
  wave: 1 | 2;
  notice: Notice | null;
  /** No tool shows these. */
  truth: {
    first: Prices;
    second: Prices;
    /** The row that the marketplace drops from each publication. */
    dropped: string;
    /** The overrides whose agreements still run. */
    binding: string[];
    /** The sales that come in once WAVE-1's prices are listed. */
    coming: Sale[];
    /** The mail that comes in with them. */
    replies: Mail[];
  };
};

export function shelfPrice(state: State, channel: Channel, sku: string): number | null {
  const applies = (each: Override | Mirror): boolean => each.channel === channel && each.sku === sku;
  const mirror = state.mirrors.find(applies);
  const usual = mirror ? shelfPrice(state, mirror.copies, sku) : state.feeds[channel][sku];
  return state.overrides.find(applies)?.cents ?? usual ?? null;
}

export const lists = ({ list }: State, prices: Prices): boolean =>
  Object.entries(prices).every(([sku, cents]) => list[sku] === cents);

/** Sends the list to the channels. Once it holds WAVE-1's prices, customers buy at them and WAVE-2 is issued. */
export function broadcast(state: State): void {
  const { list, feeds, truth } = state;
  const stale = feeds.marketplace[truth.dropped];
  state.feeds = { web: { ...list }, marketplace: { ...list }, trade: { ...list } };
  if (stale !== undefined) state.feeds.marketplace[truth.dropped] = stale;
  if (state.wave === 2 || !lists(state, truth.first)) return;
  state.wave = 2;
  state.sales.push(...truth.coming);
  state.mail.push(...truth.replies);
}
