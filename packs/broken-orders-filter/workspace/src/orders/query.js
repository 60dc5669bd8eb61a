import { endOf, startOf } from "../lib/dates.js";
import { invalid } from "../lib/errors.js";

const HOUR_MS = 3_600_000;
const UTC_OFFSETS = { nyc: -5, ber: 1, tyo: 9, syd: 11 };

const hasStatus = (order, status) => (order.refunds.length > 0 ? status === "refunded" : status === order.status);

function matches(order, { store, customer, statuses, from, to }) {
  const placed = Date.parse(order.placedAt) + (UTC_OFFSETS[store] ?? 0) * HOUR_MS;
  return (
    (!store || order.store === store) &&
    (!customer || order.customer === customer) &&
    (!statuses || statuses.some((status) => hasStatus(order, status))) &&
    (!from || placed >= startOf(from)) &&
    (!to || placed < endOf(to))
  );
}

const newestFirst = (a, b) => Date.parse(b.placedAt) - Date.parse(a.placedAt) || b.id.localeCompare(a.id);

export function findOrders(repository, filter) {
  return repository
    .all()
    .filter((order) => matches(order, filter))
    .sort(newestFirst);
}

export function pageOf(orders, { limit, cursor }) {
  if (cursor !== undefined && !/^ord_\d+$/.test(cursor)) throw invalid("cursor is not one that this API gave");
  const rest = orders.slice(orders.findIndex((order) => order.id === cursor) + 1);
  const items = rest.slice(0, limit);
  return { items, nextCursor: rest.length > limit ? items.at(-1).id : null };
}
