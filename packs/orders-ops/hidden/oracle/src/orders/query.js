import { numberOf } from "../data/repository.js";
import { businessDay } from "../lib/zones.js";
import { decodeCursor, encodeCursor } from "./cursor.js";
import { statusOf } from "./status.js";

function matches(order, { store, customer, statuses, from, to }, reference) {
  const day = () => businessDay(order.placedAt, reference.stores.get(order.store));
  return (
    (!store || order.store === store) &&
    (!customer || order.customer === customer) &&
    (!statuses || statuses.includes(statusOf(order))) &&
    (!from || day() >= from) &&
    (!to || day() <= to)
  );
}

const newestFirst = (a, b) => Date.parse(b.placedAt) - Date.parse(a.placedAt) || numberOf(b.id) - numberOf(a.id);

export function findOrders(repository, filter, reference) {
  return repository
    .all()
    .filter((order) => matches(order, filter, reference))
    .sort(newestFirst);
}

export function pageOf(orders, { limit, cursor }) {
  const after = cursor === undefined ? undefined : decodeCursor(cursor);
  const rest = after ? orders.filter((order) => newestFirst(after, order) < 0) : orders;
  const items = rest.slice(0, limit);
  return { items, nextCursor: rest.length > limit ? encodeCursor(items.at(-1)) : null };
}
