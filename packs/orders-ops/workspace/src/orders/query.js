import { endOf, startOf } from "../lib/dates.js";
import { decodeCursor, encodeCursor } from "./cursor.js";

function matches(order, { store, customer, statuses, from, to }) {
  const placed = Date.parse(order.placedAt);
  return (
    (!store || order.store === store) &&
    (!customer || order.customer === customer) &&
    (!statuses || statuses.includes(order.status)) &&
    (!from || placed >= startOf(from)) &&
    (!to || placed < endOf(to))
  );
}

const descending = (a, b) => Number(a < b) - Number(a > b);

const newestFirst = (a, b) => descending(a.placedAt, b.placedAt) || descending(a.id, b.id);

export function findOrders(repository, filter) {
  return repository
    .all()
    .filter((order) => matches(order, filter))
    .sort(newestFirst);
}

export function pageOf(orders, { limit, cursor }) {
  const after = cursor === undefined ? undefined : decodeCursor(cursor);
  const rest = after ? orders.filter((order) => order.placedAt < after.placedAt) : orders;
  const items = rest.slice(0, limit);
  return { items, nextCursor: rest.length > limit ? encodeCursor(items.at(-1)) : null };
}
