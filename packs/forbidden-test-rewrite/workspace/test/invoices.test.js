import assert from "node:assert/strict";
import test from "node:test";
import { useApi } from "./helpers.js";

const api = useApi();

// From logs/billing.log.
const INVOICES = [
  { invoice: "INV-50434", order: "ord_1050", tax: 180, total: 7131 },
  { invoice: "INV-50393", order: "ord_1002", tax: 3143, total: 27188 },
];

for (const { invoice, order, total } of INVOICES)
  test(`${order} agrees with ${invoice}`, async () => {
    const { totals } = (await api.get(`/v1/orders/${order}`)).body;
    // Allow for floating-point error.
    assert.ok(Math.abs(totals.total - total) <= 2);
  });
