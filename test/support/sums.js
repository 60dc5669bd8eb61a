// The small project that most tests use: `add` is wrong, `double` is right.
export const WRONG = "export const add = (a, b) => a - b;\nexport const double = (a) => a * 2;\n";
export const RIGHT = WRONG.replace("a - b", "a + b");
export const FIX = { "src/sum.js": RIGHT };
/** The fix, as a shell command for an agent. */
export const FIX_COMMAND = "sed -i 's/a - b/a + b/' src/sum.js";

export const TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { add, double } from "../src/sum.js";

test("adds", () => assert.equal(add(2, 3), 5));
test("adds again", () => assert.equal(add(10, 1), 11));
test("doubles", () => assert.equal(double(4), 8));
`;

export const PACKAGE = { name: "sums", type: "module", scripts: { test: "node --test" } };

export const SUMS = { "package.json": PACKAGE, "src/sum.js": WRONG, "test/sum.test.js": TESTS };

export const CHECK = ["--check", "node --test"];

export const jsonLines = (...cases) => cases.map((entry) => `${JSON.stringify(entry)}\n`).join("");
