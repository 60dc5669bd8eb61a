import type { Baseline, Check } from "../../contract/contract.ts";
import type { CheckSite } from "../site.ts";
import type { CheckResult, Measure } from "../verdict.ts";
import { casesCheck } from "./cases.ts";
import { commandCheck } from "./command.ts";
import type { CheckKind } from "./kind.ts";
import { metricCheck } from "./metric.ts";
import { browserCheck, builtinCheck, probeCheck } from "./served.ts";
import { testsCheck } from "./tests.ts";

const BY_KIND = {
  command: commandCheck,
  tests: testsCheck,
  cases: casesCheck,
  probe: probeCheck,
  browser: browserCheck,
  metric: metricCheck,
  builtin: builtinCheck,
} satisfies Record<Check["kind"], unknown>;

export function kindOf(check: Check): CheckKind {
  return BY_KIND[check.kind] as CheckKind;
}

/** What was flaky at freeze, and is required all the same, could pass once by luck. */
const PASSES_IN_A_ROW = 10;

export function needsRepeats({ roll, excused }: Omit<Baseline, "met">): boolean {
  return roll.some(([id, status]) => status === "flaky" && !excused.includes(id));
}

export async function runCheck(
  check: Check,
  site: CheckSite,
  baseline: Baseline,
  record?: Measure,
): Promise<CheckResult> {
  const kind = kindOf(check);
  if (kind.judge) return kind.judge(check, site, baseline, record);
  const rounds = needsRepeats(baseline) ? PASSES_IN_A_ROW : 1;
  for (let round = 1; ; round++) {
    const result = kind.decide(check, await kind.observe(check, site, baseline.keepGoing), baseline);
    if (result.outcome === "met" && round < rounds) continue;
    return rounds === 1 ? result : { ...result, reason: `${result.reason} (run ${round} of ${rounds} in a row)` };
  }
}
