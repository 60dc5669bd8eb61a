import { expect, test } from "vitest";
import { seeded } from "../../src/base/random.ts";
import { targetOf } from "../../src/evals/jobs/results.ts";
import { passAtK, passHatK, permutationTest, wilson } from "../../src/evals/jobs/statistics.ts";

test.for([
  [8, 3, 1, 3 / 8, 3 / 8],
  [8, 3, 2, 9 / 14, 3 / 28],
  [8, 3, 4, 13 / 14, 0],
  [10, 7, 3, 119 / 120, 7 / 24],
  [5, 0, 5, 0, 0],
  [5, 5, 5, 1, 1],
])("of %i trials with %i passes, pass@%i and pass^k", ([n, c, k, at, hat]) => {
  expect([passAtK(n, c, k), passHatK(n, c, k)]).toEqual([expect.closeTo(at, 12), expect.closeTo(hat, 12)]);
});

test("both are undefined when k is more than the trials", () => {
  expect([passAtK(2, 0, 4), passHatK(2, 0, 4)]).toEqual([undefined, undefined]);
});

test("an interval has a width even when every trial agrees", () => {
  expect(wilson(0.3, 10)).toEqual([expect.closeTo(0.1078, 4), expect.closeTo(0.6032, 4)]);
  expect(wilson(1, 5)[0]).toBeCloseTo(0.5655, 4);
});

test("a target is met, missed on either side, or not yet known", () => {
  const findings = [
    [0.3, 40],
    [0.9, 10],
    [0, 40],
    [0.4, 5],
  ].map(([rate, n]) => targetOf(0.3, wilson(rate, n)).finding);
  expect(findings).toEqual(["met", "too easy", "too hard", "too few trials"]);
});

test("the permutation test agrees with counting, and seldom finds a difference between like agents", () => {
  expect(
    permutationTest([
      [
        [0, 0, 0],
        [1, 1, 1],
      ],
    ]),
  ).toBeCloseTo(2 / 20, 1);
  const random = seeded(7);
  const rewards = (rate) => Array.from({ length: 5 }, () => Number(random.next() < rate));
  const findings = Array.from({ length: 60 }, () =>
    permutationTest([0.2, 0.8].map((rate) => [rewards(rate), rewards(rate)])),
  );
  expect(findings.filter((p) => p < 0.05).length).toBeLessThanOrEqual(5);
});

test("a seed gives the numbers that stored trials were made with", () => {
  const random = seeded(0);
  expect([random.int(0, 999), random.int(0, 999), random.shuffle([1, 2, 3, 4])]).toMatchInlineSnapshot(`
    [
      392,
      850,
      [
        2,
        1,
        3,
        4,
      ],
    ]
  `);
});
