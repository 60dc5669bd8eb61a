import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../total.mjs";

test("adds cents exactly", () => assert.equal(total([0.1, 0.2]), 0.3));
