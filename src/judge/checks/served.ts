// What the black-box kinds that give one finding share. serving.ts is loaded only when such a check runs.
import type { Baseline } from "../../contract/contract.ts";
import type { CheckResult } from "../verdict.ts";
import { partialScore } from "./kind.ts";
import { COMMAND_ITEM, type Observation } from "./observation.ts";
import type { Served } from "./serving.ts";

export type Seen = Observation & Pick<Served, "met" | "screenshot">;

export function observationOf({ met, reason, output, code, screenshot, done = 0 }: Served, steps = 0): Seen {
  const item = (passed: boolean) => ({ status: passed ? "pass" : "fail" }) as const;
  const items = new Map(Array.from({ length: steps }, (_, at) => [`step ${at + 1}`, item(at < done)]));
  return { items: items.set(COMMAND_ITEM, item(met)), code, ending: reason, output, met, screenshot };
}

export function decide(_check: unknown, seen: Seen, { roll: inventory }: Pick<Baseline, "roll">): CheckResult {
  const { met, ending: reason, output, items, screenshot } = seen;
  if (met) return { outcome: "met", score: 1, reason, failures: [], output, screenshot };
  const passing = [...items.values()].filter(({ status }) => status === "pass").length;
  const atFreeze = inventory.filter(([, status]) => status === "pass").length;
  const score = partialScore(passing, atFreeze, inventory.length - atFreeze);
  return { outcome: "unmet", score, reason, failures: [], output, screenshot };
}
