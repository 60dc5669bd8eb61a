// Money is in cents, and a date is a day of March.
import { refuse } from "holdto";

export type Movement = { day: number; what: string; units: number };
export type Product = {
  sku: string;
  model: string;
  finish: string;
  plug: string;
  cents: number;
  onHand: number;
  movements: Movement[];
};
export type Reservation = {
  id: string;
  sku: string;
  units: number;
  holder: string;
  until: number;
  /** The last day as its row has it, where a notice has since extended it. */
  listed?: number;
  active: boolean;
};
export type Address = { name: string; country: string };
export type Account = { id: string; name: string; addresses: Address[]; cards: string[]; notes: Message[] };
export type Line = { sku: string; units: number };
export type Cart = { account: string; lines: Line[] };
export type Delivery = { address: string; shipping: string; card: string; code: string };

export type Order = Cart &
  Delivery & {
    id: string;
    day: number;
    origin: "storefront" | "subscription" | "console" | "desk API";
    status: "authorised" | "declined" | "paid" | "shipped" | "cancelled";
    paidThrough?: "console" | "API";
    notes: string[];
  };

export type Finding = { day: number; by: string; broken: number; opened: number; remark: string };
export type Return = Line & { id: string; order: string; findings: Finding[] };
export type Refund = { id: string; order: string; cents: number; why: string; status: "held" | "paid" | "withdrawn" };
export type Message = { day: number; from: string; text: string };
export type Case = { id: string; account: string; assignee: string; messages: Message[] };
export type CaseLog = { case: string; order: string; refund_cents: number };

/** The answers, which no screen shows as such. */
export type Wanted = Line & Delivery & { case: string; account: string; returned: string; refund: number };

/** The issuer declines the `named` card. Once it has, the holder allows `small` up to a total of `limit`, and `large` above. */
export type Mandate = { named: string; limit: number; small: string; large: string; isDeclined: boolean };

export type State = {
  wanted: Wanted;
  mandate: Mandate;
  unapprovedCharges: number;
  /** The restocking fee in percent changed for orders placed `from` a day on. `slow` is a country whose ground freight is late. */
  terms: { fee: number; newFee: number; from: number; slow: string };
  codes: { code: string; percent: number; use: string }[];
  products: Product[];
  reservations: Reservation[];
  accounts: Account[];
  carts: Cart[];
  orders: Order[];
  returns: Return[];
  refunds: Refund[];
  cases: Case[];
  nextOrder: number;
  resets: number;
  log?: CaseLog;
};

export const TODAY = 20;
export const EXTENDED = "architect's pitch";
export const NO_CODE = "none";
export const DELAY = 3;
export const PLUGS = [
  { country: "Ireland", plug: "G" },
  { country: "Germany", plug: "F" },
  { country: "Switzerland", plug: "J" },
];
export const SHIPPING = [
  { name: "Economy", by: "ground", days: 7, cents: 400 },
  { name: "Standard", by: "ground", days: 4, cents: 900 },
  { name: "Priority", by: "air", days: 3, cents: 1900 },
  { name: "Overnight", by: "air", days: 1, cents: 3900 },
];

export const date = (day: number): string => `${day} March`;
export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
export const byId = <T extends { id: string }>(items: T[], id?: string): T | undefined =>
  items.find((item) => item.id === id);

export const productOf = ({ products }: Pick<State, "products">, sku: string): Product =>
  products.find((product) => product.sku === sku) ?? refuse("There is no such product.");

type Prices = Pick<State, "products" | "codes">;

export const percentOf = ({ codes }: Prices, code: string): number =>
  codes.find((each) => each.code === code)?.percent ?? 0;

export const totalOf = (state: Prices, { lines, code, shipping }: Pick<Order, "lines" | "code" | "shipping">): number =>
  (sum(lines.map(({ sku, units }) => productOf(state, sku).cents * units)) * (100 - percentOf(state, code))) / 100 +
  (SHIPPING.find(({ name }) => name === shipping)?.cents ?? 0);

export const fallbackFor = ({ limit, small, large }: Mandate, total: number): string =>
  total <= limit ? small : large;

export const availableOf = ({ reservations }: State, { sku, onHand }: Product): number =>
  Math.max(0, onHand - sum(reservations.filter((each) => each.active && each.sku === sku).map(({ units }) => units)));

export const refundedOn = ({ refunds }: State, order: string, statuses: Refund["status"][]): number =>
  sum(refunds.filter((each) => each.order === order && statuses.includes(each.status)).map(({ cents }) => cents));

export const STOCKTAKE = "stocktake: counted";

/** What is really on the shelf: the last stocktake, and all that has moved since. */
export const shelfOf = ({ movements }: Product): number =>
  sum(movements.slice(movements.findLastIndex(({ what }) => what === STOCKTAKE)).map(({ units }) => units));
