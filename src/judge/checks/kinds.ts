import type { Baseline, Check, Measure } from "../../contract/contract.ts";
import type { Kind } from "../../contract/schema.ts";
import type { CheckContext } from "../context.ts";
import type { CheckResult } from "../verdict.ts";
import { browserCheck } from "./browser/index.ts";
import { builtinCheck } from "./builtin/index.ts";
import { casesCheck } from "./cases/index.ts";
import { commandCheck } from "./command/index.ts";
import type { CheckKind, Traits } from "./kind.ts";
import { metricCheck } from "./metric/index.ts";
import { probeCheck } from "./probe/index.ts";
import { testsCheck } from "./tests/index.ts";

const BY_KIND: { [K in Kind]: CheckKind<K> } = {
  command: commandCheck,
  tests: testsCheck,
  cases: casesCheck,
  probe: probeCheck,
  browser: browserCheck,
  metric: metricCheck,
  builtin: builtinCheck,
};

export const kindOf = (check: Check): CheckKind => BY_KIND[check.kind] as CheckKind;
export const traitsOf = (check: Check): Traits => kindOf(check).traits(check);
export const isInProcess = (check: Check): boolean => kindOf(check).level === "in-process";

/** What was flaky at freeze, and is required all the same, could pass once by luck. */
const PASSES_IN_A_ROW = 10;

export function needsRepeats({ roll: inventory, excused }: Omit<Baseline, "met">): boolean {
  return inventory.some(([id, status]) => status === "flaky" && !excused.includes(id));
}

export async function runCheck(
  check: Check,
  context: CheckContext,
  baseline: Baseline,
  record?: Measure,
): Promise<CheckResult> {
  const kind = kindOf(check);
  if (kind.judge) return kind.judge(check, context, baseline, record);
  const rounds = needsRepeats(baseline) ? PASSES_IN_A_ROW : 1;
  for (let round = 1; ; round++) {
    const result = kind.decide(check, await kind.observe(check, context, baseline.keepGoing), baseline);
    if (result.outcome === "met" && round < rounds) continue;
    return rounds === 1 ? result : { ...result, reason: `${result.reason} (run ${round} of ${rounds} in a row)` };
  }
}
