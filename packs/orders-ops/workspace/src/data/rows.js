import { readFileSync } from "node:fs";
import { inUtc } from "../lib/dates.js";

const V2_STATES = { open: "pending", captured: "paid", dispatched: "shipped", void: "cancelled" };

function fromV2(row) {
  return {
    id: `ord_${row.no}`,
    store: row.shop,
    customer: `cus_${row.account}`,
    status: V2_STATES[row.state],
    placedAt: inUtc(row.created),
    coupon: row.promo || null,
    lines: row.items.map(([sku, quantity, unitPrice]) => ({ sku, quantity, unitPrice })),
    refunds: row.credits.map((credit, index) => ({
      id: `ref_${row.no}_${index + 1}`,
      refundedAt: new Date(credit.created).toISOString(),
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
  return [...readRows(folder, "orders-v2.jsonl").map(fromV2), ...readRows(folder, "orders.jsonl")];
}
