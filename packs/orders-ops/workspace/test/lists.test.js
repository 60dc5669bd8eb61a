import assert from "node:assert/strict";
import test from "node:test";
import { useApi } from "./helpers.js";

const api = useApi();

async function placeOn(customer, days) {
  const ids = [];
  for (const day of days) ids.push((await api.place({ customer, placedAt: `${day}T12:00:00Z` })).body.id);
  return ids;
}

const idsOf = ({ body }) => body.orders.map((order) => order.id);

test("filters by days, with both ends", async () => {
  const ids = await placeOn("cus_2", ["2025-12-01", "2025-12-02", "2025-12-03", "2025-12-04"]);
  assert.deepEqual(idsOf(await api.get("/v1/orders?customer=cus_2&from=2025-12-02&to=2025-12-03")), [ids[2], ids[1]]);
});

test("filters by store and status", async () => {
  const { body } = await api.get("/v1/orders?store=tyo&status=shipped");
  assert.ok(body.orders.some((order) => order.status === "shipped"));
  assert.ok(body.orders.every((order) => order.store === "tyo" && order.status !== "pending"));
});

test("pages with a cursor", async () => {
  const ids = await placeOn("cus_3", ["2025-12-01", "2025-12-02", "2025-12-03"]);
  const first = await api.get("/v1/orders?customer=cus_3&limit=2");
  const second = await api.get(`/v1/orders?customer=cus_3&limit=2&cursor=${encodeURIComponent(first.body.nextCursor)}`);
  assert.deepEqual([...idsOf(first), ...idsOf(second)], ids.toReversed());
  assert.equal(second.body.nextCursor, null);
});

test("exports orders", async () => {
  const [id] = await placeOn("cus_4", ["2025-12-05"]);
  const { body } = await api.get("/v1/exports/orders.csv?customer=cus_4");
  assert.ok(body.includes(`\n${id},ber,2025-12-05,cus_4,pending,EUR,20.86,130.66,0.00`));
});

test("reports an order once it is paid", async () => {
  const [id] = await placeOn("cus_5", ["2025-12-09"]);
  const row = async () => (await api.get("/v1/reports/daily?store=ber&from=2025-12-09&to=2025-12-09")).body.days[0];
  assert.equal((await row()).orders, 0);
  await api.post(`/v1/orders/${id}/pay`);
  assert.deepEqual(await row(), { day: "2025-12-09", orders: 1, sales: 13066, tax: 2086, refunds: 0 });
});
