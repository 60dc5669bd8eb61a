import { formatAmount } from "../lib/money.js";
import { presentOrder } from "../orders/present.js";

const HEADER = ["id", "store", "day", "customer", "status", "currency", "tax", "total", "refunded"];

const cell = (text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function rowOf(order, reference) {
  const { id, store, placedAt, customer, status, currency, totals } = presentOrder(order, reference);
  const [day] = placedAt.split("T");
  const { decimals } = reference.stores.get(store);
  const amounts = [totals.tax, totals.total, totals.refunded].map((amount) => formatAmount(amount, decimals));
  return [id, store, day, customer, status, currency, ...amounts];
}

export function ordersCsv(orders, reference) {
  const rows = [HEADER, ...orders.map((order) => rowOf(order, reference))];
  return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
}
