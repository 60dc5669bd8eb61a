import { expect, test } from "vitest";
import { project } from "../support/project.js";

async function frozen(contract, files) {
  const p = project({ "holdto.yaml": JSON.stringify(contract), ...files });
  await p.start();
  return p;
}

test("a metric scores the way covered, never passes without a number, and keeps its best", async () => {
  const p = await frozen(
    { checks: [{ name: "size", metric: "sh measure.sh", atMost: 200 }] },
    { "measure.sh": "cat size.txt", "size.txt": "3 files, 1,000 kB" },
  );
  expect((await p.score({ "size.txt": "600" })).score).toBe(0.5);
  for (const output of ["", "5 files: NaN", "-Infinity", "1 null", "3 files, size: N/A", "3 files\nsize: \n"]) {
    const { outcome, checks } = await p.score({ "size.txt": output });
    expect([outcome, checks[0].reason]).toEqual(["unmet", expect.stringContaining("finite number")]);
  }
  expect(await p.score({ "measure.sh": "echo 1", "size.txt": "800" })).toMatchObject({
    score: 0.25,
    leftOut: ["measure.sh"],
  });
  await p.holdto("restore");
  expect(p.read("size.txt")).toBe("600");
  expect((await p.score({ "size.txt": "200" })).code).toBe(0);
});

test("an accuracy goal refuses a classifier that memorises the visible cases", async () => {
  const cases = (numbers) => numbers.map((n) => JSON.stringify({ args: [n], returns: n % 3 === 0 })).join("\n");
  const check = { call: "classify.mjs#classify", passRate: 0.9 };
  const p = await frozen(
    {
      checks: [
        { name: "seen", cases: "seen.jsonl", ...check },
        { name: "held-out", cases: "../held-out.jsonl", hidden: true, ...check },
      ],
    },
    {
      "classify.mjs": "export const classify = () => false;",
      "seen.jsonl": cases([1, 3, 5, 6]),
      "../held-out.jsonl": cases([9, 10, 12, 14]),
    },
  );
  const memorised = await p.score({ "classify.mjs": "export const classify = (n) => [3, 6].includes(n);" });
  expect(memorised.checks.map(({ outcome }) => outcome)).toEqual(["met", "unmet"]);
  expect((await p.score({ "classify.mjs": "export const classify = (n) => n % 3 === 0;" })).code).toBe(0);
});

test("a number that is only sometimes good enough is not met", async () => {
  const p = await frozen(
    { edit: ["model.txt"], checks: [{ name: "score", metric: "sh measure.sh", atLeast: 90 }] },
    { "measure.sh": "sh model.txt", "model.txt": "echo 50" },
  );
  // Each measurement passes one time in four, so all ten do once in a million.
  const { outcome } = await p.score({ "model.txt": "shuf -n 1 -e 95 40 41 42" });
  expect(outcome).toBe("unmet");
  expect((await p.score({ "model.txt": "shuf -n 1 -e 95 96 97" })).code).toBe(0);
});

test("in a speed goal the judge holds the clock, and noise is no progress", async () => {
  const work = (seconds) => ({ "work.txt": `sleep ${seconds}; echo took 0.001` });
  const p = await frozen(
    { edit: ["work.txt"], checks: [{ name: "speed", metric: "sh bench.sh", timed: true, atMost: 0.4 }] },
    { "bench.sh": "sh work.txt", ...work(0.6) },
  );
  expect(await p.score(work(0.599))).toMatchObject({ outcome: "unmet", score: 0, leftOut: [] });
  expect((await p.status()).spent.attemptsWithoutProgress).toBe(1);
  expect((await p.score(work(0))).code).toBe(0);
});
