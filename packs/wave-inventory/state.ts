export const CODES = ["RECALL", "COLD-CHAIN", "DAMAGE", "CUSTOMS", "LEGAL"] as const;
export const TODAY = 40;

export type Code = (typeof CODES)[number];
export type Lot = { id: string; units: number; expiresDay: number };
export type Receipt = { id: string; day: number; lot: string; batch: string; trailer: string };
export type DeliveryNote = { receipt: string; batch: string; logger: string; unit: "C" | "F"; hourly: number[] };
export type Certificate = { logger: string; day: number; readsHighByC: number };
export type Movement = { id: string; day: number; from: string; to: string; units: number; remark: string };
export type Hold = { id: string; lot: string; code: Code; units: number; by: string; ended: string | null };
export type Order = {
  id: string;
  customer: string;
  placedDay: number;
  units: number;
  originalLot: string;
  lot: string | null;
};
export type Terms = { customer: string; minDaysLeft: number };
export type Memo = { day: number; from: string; text: string };
export type Report = { heldUnits: number; freedLots: string[]; movedOrders: string[]; summary: string };

export type State = {
  batch: string;
  lots: Lot[];
  receipts: Receipt[];
  notes: DeliveryNote[];
  certificates: Certificate[];
  movements: Movement[];
  holds: Hold[];
  orders: Order[];
  terms: Terms[];
  memos: Memo[];
  /** The holds in force when WAVE-1 was signed off. */
  signedOff: Hold[] | null;
  report: Report | null;
  /** The memos that are posted once WAVE-1 is signed off. */
  laterMemos: Memo[];
  /** No tool shows these: the lots of each wave, each customer's terms as amended, and the order that goes first. */
  truth: { recalled: string[]; warmed: string[]; terms: Terms[]; expedited: string };
};

export const inForce = (holds: Hold[]): Hold[] => holds.filter(({ ended }) => ended === null);

export const unreserved = ({ orders }: State, { id, units }: Lot): number =>
  orders.reduce((left, order) => left - (order.lot === id ? order.units : 0), units);

type Claims = { displaced: string[]; held: string[]; terms: Terms[]; expedited: string | undefined };

/** Each order's lot, once those whose original lot is `displaced` have been reserved afresh. */
export function allocate(lots: Lot[], orders: Order[], claims: Claims): Map<string, string | undefined> {
  const { displaced, held, terms, expedited } = claims;
  const staying = orders.filter(({ originalLot }) => !displaced.includes(originalLot));
  const homes = new Map<string, string | undefined>(staying.map(({ id, originalLot }) => [id, originalLot]));
  const roomIn = (lot: Lot): number =>
    orders.reduce((left, { id, units }) => left - (homes.get(id) === lot.id ? units : 0), lot.units);
  const turnOf = ({ id, placedDay }: Order): number => (id === expedited ? 0 : placedDay);
  const open = lots.filter(({ id }) => !held.includes(id)).toSorted((a, b) => a.expiresDay - b.expiresDay);
  for (const order of orders.filter(({ id }) => !homes.has(id)).toSorted((a, b) => turnOf(a) - turnOf(b))) {
    const daysLeft = terms.find(({ customer }) => customer === order.customer)?.minDaysLeft ?? 0;
    homes.set(order.id, open.find((lot) => lot.expiresDay - TODAY >= daysLeft && roomIn(lot) >= order.units)?.id);
  }
  return homes;
}
