import { expect } from "vitest";

/** Freezes a goal with one check, and gives what calibration showed of it. */
export async function calibrated(p, command, ...flags) {
  return (await p.start("--check", command, "--no-compare", ...flags)).evalValidationRecords[0];
}

export async function isVerified(p, changes) {
  const verdict = await p.score(changes);
  expect(verdict, JSON.stringify(verdict.checks)).toMatchObject({ outcome: "met", score: 1, code: 0 });
  return verdict;
}

export async function isUnmet(p, changes) {
  const verdict = await p.score(changes);
  expect(verdict, JSON.stringify(verdict.checks)).toMatchObject({ outcome: "unmet", code: 1 });
  return verdict;
}

/** Freezes a contract file with one tests check, for the keys that have no flag. */
export async function calibratedWith(p, check, more = {}) {
  p.write({ "../contract.yaml": { goal: "Make it right", checks: [{ name: "unit", ...check }], ...more } });
  return (await p.start("--contract", "../contract.yaml", "--no-compare")).evalValidationRecords[0];
}
