import { expect, test } from "vitest";
import { tally } from "../../src/judge/inventory/tally.ts";

test("a test whose name ends in a number does not take a namesake's place", () => {
  const ran = (name, status) => ({ event: "test", file: "/a", names: [name], status });
  const { items } = tally([[ran("case", "pass"), ran("case", "fail"), ran("case #2", "pass")]], "/");
  expect(Array.from(items.values(), ({ status }) => status)).toEqual(["pass", "fail", "pass"]);
});

test("a log can excuse a skip only in Go", () => {
  const events = ["/a.test.js", "/a_test.go"].map((file) => ({ event: "may skip", file, names: ["*"] }));
  expect(tally([events], "/").maySkip).toEqual(["a_test.go > *"]);
});
