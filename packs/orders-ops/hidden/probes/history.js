// The orders that 2.x wrote, and their refunds, keep their moments and their days.
import { exported, get, same, sameIds } from "./kit.js";
import { dayAt, oldOrders, seedOrders, stores } from "./model.js";

for (const { id, placedAt, refunds } of oldOrders()) {
  const answer = await get(`/v1/orders/${id}`);
  same(answer.placedAt, placedAt, `placedAt of ${id}`);
  const record = (all) => all.map(({ refundedAt, amount }) => ({ refundedAt, amount }));
  same(record(answer.refunds), record(refunds), `The refunds of ${id}`);
}

const orders = seedOrders();
for (const store of Object.keys(stores))
  for (const to of ["2025-10-26", "2025-10-31", "2025-11-02", "2025-11-05"]) {
    const query = `store=${store}&to=${to}`;
    const expected = orders.filter((order) => order.store === store && dayAt(store, order.placedAt) <= to);
    sameIds(await exported(query), expected, `The export for ${query}`);
  }
