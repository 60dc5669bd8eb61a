// What the freeze says of a roll whose verdict will rest on less than usual.
import type { Baseline, TestsCheck } from "../../contract/contract.ts";
import type { RollCall } from "../inventory/take-roll.ts";
import { isRustDoctest } from "./doctests.ts";

export function rollNotes(
  { name }: TestsCheck,
  { runners }: RollCall,
  { roll, excused }: Omit<Baseline, "met">,
): string[] {
  const excusedIds = new Set(excused);
  const failing = roll.filter(([, status]) => status === "fail" || status === "flaky").map(([id]) => id);
  const owed = failing.filter((id) => !excusedIds.has(id));
  return [
    owed.length > 0 &&
      owed.every(isRustDoctest) &&
      `Only doctests fail in ${name}, and a Rust doctest passes if the product calls std::process::exit(0). Add a #[test] for the goal to rule that out.`,
    runners.some(({ isReport }) => isReport) &&
      owed.length < failing.length &&
      `${name} is read from a report, so while an excused test fails, its exit status is not counted and a step after && does not run. Give such a step a check of its own.`,
  ].filter((note) => typeof note === "string");
}
