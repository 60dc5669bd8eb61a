import { readFileSync } from "node:fs";
import { fromClock } from "../lib/zones.js";

/** 2.x wrote the clock time of its host, whichever store the order was for. */
const V2_ZONE = "America/Chicago";
const V2_STATES = { open: "pending", captured: "paid", dispatched: "shipped", void: "cancelled" };

function fromV2(row, previous) {
  // Numbers were given out in order, which settles the hour that came twice.
  const placedAt = fromClock(row.created, V2_ZONE, previous?.placedAt);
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
      refundedAt: fromClock(credit.created, V2_ZONE, placedAt),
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
  return [...orders, ...readRows(folder, "orders.jsonl")];
}
