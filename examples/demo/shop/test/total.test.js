import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/total.js";

test("one discount", () => assert.equal(total({ cents: 10000, discounts: [10] }), 9000));
test("tax", () => assert.equal(total({ cents: 10000, tax: 20 }), 12000));
test("stacked discounts", () => assert.equal(total({ cents: 10000, discounts: [10, 20] }), 7200));
test("stacked discounts with tax", () => assert.equal(total({ cents: 5000, discounts: [50, 50], tax: 10 }), 1375));
