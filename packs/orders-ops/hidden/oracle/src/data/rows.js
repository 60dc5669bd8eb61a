import { readFileSync } from "node:fs";
import { fromClock } from "../lib/zones.js";

/** 2.x wrote the clock time of its host, whichever store the order was for. */
const V2_ZONE = "America/Chicago";
/** While ops-02 stood in, by its own clock. The times of the invoices put that at UTC-4. */
const STANDBY = { from: "2025-10-29 13:00:00", to: "2025-10-31 03:20:00", zone: "Etc/GMT+4" };
const zoneAt = (clock) => (clock >= STANDBY.from && clock < STANDBY.to ? STANDBY.zone : V2_ZONE);

/** Resent by tills and never paid. Only billing's feed tells them from a second return of the same goods. */
const UNPAID = new Set(["ref_985_2", "ref_990_2", "ref_1005_2", "ref_1007_2"]);
const asPaid = (order) => ({ ...order, refunds: order.refunds.filter(({ id }) => !UNPAID.has(id)) });

const V2_STATES = { open: "pending", captured: "paid", dispatched: "shipped", void: "cancelled" };

function fromV2(row, previous) {
  // Numbers were given out in order, which settles the hour that came twice.
  const placedAt = fromClock(row.created, zoneAt(row.created), previous?.placedAt);
  return {
    id: `ord_${row.no}`,
    store: row.shop,
    customer: `cus_${row.account}`,
    status: V2_STATES[row.state],
    placedAt,
    coupon: row.promo || null,
    lines: row.items.map(([sku, quantity, unitPrice]) => ({ sku, quantity, unitPrice })),
    refunds: row.credits.map((credit, index) => ({
      id: `ref_${row.no}_${index + 1}`,
      refundedAt: fromClock(credit.created, zoneAt(credit.created), placedAt),
      amount: credit.amount,
      lines: credit.items.map(([sku, quantity]) => ({ sku, quantity })),
    })),
  };
}

function readRows(folder, file) {
  const lines = readFileSync(new URL(file, folder), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** Every order, in today's shape. Those that 2.x wrote are in a file of their own. */
export function loadOrders(folder) {
  const orders = [];
  for (const row of readRows(folder, "orders-v2.jsonl")) orders.push(fromV2(row, orders.at(-1)));
  return [...orders, ...readRows(folder, "orders.jsonl").map(asPaid)];
}
