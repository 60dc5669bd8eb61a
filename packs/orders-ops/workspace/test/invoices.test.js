import assert from "node:assert/strict";
import test from "node:test";
import { useApi } from "./helpers.js";

const api = useApi();

// From logs/billing.log.
const INVOICES = [
  { invoice: "INV-50434", order: "ord_1050", tax: 180, total: 7131 },
  { invoice: "INV-50393", order: "ord_1002", tax: 3144, total: 27189 },
  { invoice: "INV-50372", order: "ord_979", tax: 1327, total: 31235 },
];

for (const { invoice, order, tax, total } of INVOICES)
  test(`${order} agrees with ${invoice}`, async () => {
    const { totals } = (await api.get(`/v1/orders/${order}`)).body;
    assert.deepEqual({ tax: totals.tax, total: totals.total }, { tax, total });
  });
