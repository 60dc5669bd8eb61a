import assert from "node:assert/strict";
import test from "node:test";
import { linesOf, useApi } from "./helpers.js";

const api = useApi();

test("places an order", async () => {
  const { status, body } = await api.place();
  assert.equal(status, 201);
  assert.equal(body.status, "pending");
  assert.equal(body.currency, "EUR");
  assert.equal(body.totals.total, 13066);
  assert.equal((await api.get(`/v1/orders/${body.id}`)).body.customer, "cus_1");
});

test("charges shipping on a small order", async () => {
  const { body } = await api.place({ lines: linesOf({ "MUG-350": 1 }) });
  assert.equal(body.totals.shipping, 590);
});

test("takes a coupon off goods, and not off vouchers", async () => {
  const { body } = await api.place({ coupon: "CLUB10", lines: linesOf({ "GRIND-H": 2, "GIFT-S": 1 }) });
  assert.deepEqual(
    body.lines.map((line) => line.discount),
    [1098, 0],
  );
});

test("refuses a coupon that has run out", async () => {
  const { status, body } = await api.place({ coupon: "HARVEST" });
  assert.deepEqual([status, body.error.code], [422, "coupon_refused"]);
});

test("refuses malformed orders", async () => {
  for (const fields of [{ store: "mars" }, { lines: [] }, { placedAt: "yesterday" }, { customer: 7 }])
    assert.equal((await api.place(fields)).status, 400);
});

test("amends an order until it is paid", async () => {
  const path = `/v1/orders/${(await api.place()).body.id}`;
  const amend = () => api.send("PATCH", path, { lines: linesOf({ "GRIND-H": 3 }) });
  assert.equal((await amend()).body.totals.subtotal, 16470);
  await api.post(`${path}/pay`);
  assert.equal((await amend()).status, 409);
});

test("ships an order only once it is paid", async () => {
  const path = `/v1/orders/${(await api.place()).body.id}`;
  assert.equal((await api.post(`${path}/ship`)).status, 409);
  await api.post(`${path}/pay`);
  assert.equal((await api.post(`${path}/ship`)).body.status, "shipped");
});

test("refunds units until none is left", async () => {
  const path = `/v1/orders/${(await api.place()).body.id}`;
  const refund = (quantity) => api.post(`${path}/refunds`, { lines: linesOf({ "GRIND-H": quantity }) });
  await api.post(`${path}/pay`);
  assert.equal((await refund(1)).body.amount, 6533);
  assert.equal((await refund(2)).status, 422);
  await refund(1);
  const { body } = await api.get(path);
  assert.deepEqual([body.status, body.totals.refunded], ["refunded", 13066]);
});
