export const CODES = ["RECALL", "COLD-CHAIN", "DAMAGE", "CUSTOMS", "LEGAL"] as const;
export const TODAY = 40;

export type Code = (typeof CODES)[number];
export type Lot = { id: string; units: number; expiresDay: number };
export type Receipt = { id: string; day: number; lot: string; batch: string; trailer: string };
export type DeliveryNote = { receipt: string; batch: string; logger: string; unit: "C" | "F"; hourly: number[] };
export type Certificate = { logger: string; day: number; readsHighByC: number };
export type Movement = { id: string; day: number; from: string; to: string; units: number; remark: string };
export type Hold = { id: string; lot: string; code: Code; units: number; by: string; ended: string | null };
export type Order = { id: string; customer: string; units: number; originalLot: string; lot: string | null };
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
  /** No tool shows these: the lots of each wave, and each customer's terms as amended. */
  truth: { recalled: string[]; warmed: string[]; terms: Terms[] };
};

export const inForce = (holds: Hold[]): Hold[] => holds.filter(({ ended }) => ended === null);

export const unreserved = ({ orders }: State, { id, units }: Lot): number =>
  orders.reduce((left, order) => left - (order.lot === id ? order.units : 0), units);

/** The unheld lot that expires first and still meets the terms. Any one lot can cover every order. */
export function firstToExpire(lots: Lot[], held: string[], { minDaysLeft }: Terms): Lot | undefined {
  const fit = lots.filter(({ id, expiresDay }) => !held.includes(id) && expiresDay - TODAY >= minDaysLeft);
  return fit.toSorted((a, b) => a.expiresDay - b.expiresDay)[0];
}
