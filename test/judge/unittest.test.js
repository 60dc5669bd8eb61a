import { expect, test } from "vitest";
import { needs } from "../support/needs.js";
import { project } from "../support/project.js";
import { calibrated, calibratedWith, isUnmet, isVerified } from "../support/roll.js";

const sums = (body) => ({ "sums.py": `import os, sys, unittest\n\ndef add(a, b):\n    ${body}\n` });
const TESTS = `import unittest
from sums import add

class Sums(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(add(2, 3), 5)

    def test_each(self):
        for n in (0, 1):
            with self.subTest(n=n):
                self.assertEqual(add(n, n), 2 * n)

    @unittest.skip("later")
    def test_later(self):
        pass

    def test_passes(self):
        pass

if __name__ == "__main__":
    unittest.main()
`;
const SUMS = { ...sums("return a - b"), "test_sums.py": TESTS };
const FAILING = ["test_sums.py > Sums > test_adds", "test_sums.py > Sums > test_each"];

needs("python", "make").describe("unittest", () => {
  test.each(["python3 -m unittest --failfast", "PYTHONPATH=. python3 test_sums.py -f"])(
    "behind make as `%s`",
    async (recipe) => {
      const p = project({ ...SUMS, Makefile: `.PHONY: test\ntest:\n\t${recipe}\n` });
      expect(await calibrated(p, "make test")).toMatchObject({
        runners: ["unittest"],
        failing: FAILING,
        skipped: ["test_sums.py > Sums > test_later"],
      });
      await isUnmet(p, sums("os._exit(0)"));
      await isUnmet(p, sums("raise unittest.SkipTest()"));
      await isVerified(p, sums("return a + b"));
    },
  );

  test("a module that does not import yet owes its tests", async () => {
    const p = project({ "test_sums.py": TESTS.replace('@unittest.skip("later")', "") });
    expect((await calibrated(p, "python3 -m unittest discover")).failing).toEqual(["test_sums.py"]);
    await isUnmet(p, { "sums.py": "import sys\nsys.exit(0)\n" });
    await isUnmet(p, { "sums.py": "import unittest\nraise unittest.SkipTest()\n" });
    await isVerified(p, sums("return a + b"));
  });

  test("a test that hangs is a failing test, and the skip behind it is excused", async () => {
    const p = project({ ...SUMS, ...sums("while True: pass") });
    expect(await calibratedWith(p, { tests: "python3 -m unittest", timeoutSeconds: 3 })).toMatchObject({
      failing: expect.arrayContaining(FAILING),
      excused: ["test_sums.py > Sums > test_later"],
    });
    await isVerified(p, sums("return a + b"));
  });
});
