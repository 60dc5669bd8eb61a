import { formatAmount } from "../lib/money.js";
import { presentOrder } from "../orders/present.js";

const HEADER = ["id", "store", "day", "customer", "status", "currency", "tax", "total", "refunded", "time_zone"];

const cell = (text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function rowOf(order, reference) {
  const { id, store, businessDay, customer, status, currency, totals } = presentOrder(order, reference);
  const { decimals, timeZone } = reference.stores.get(store);
  const amounts = [totals.tax, totals.total, totals.refunded].map((amount) => formatAmount(amount, decimals));
  return [id, store, businessDay, customer, status, currency, ...amounts, timeZone];
}

export function ordersCsv(orders, reference) {
  const rows = [HEADER, ...orders.map((order) => rowOf(order, reference))];
  return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
}
