// Roll call: the exit status alone proves little, so every test on the frozen roll must answer.
import { count } from "../../base/text.ts";
import type { Baseline, TestsCheck } from "../../contract/contract.ts";
import { fileOf, isFileId, NAME_SEPARATOR } from "../roll/ids.ts";
import { type RollCall, takeRoll } from "../roll/take-roll.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../site.ts";
import type { CheckResult, Failure } from "../verdict.ts";
import { type CheckKind, partialScore } from "./kind.ts";

/** A pattern names a whole id, a file, or any run of whole names in an id. */
export function exceptMatcher(patterns: readonly string[] = []): (id: string) => boolean {
  const expressions = patterns.map((pattern) => {
    const source = pattern.replace(/[\\^$.|?+()[\]{}]/g, "\\$&").replaceAll("*", ".*");
    return new RegExp(`(^|${NAME_SEPARATOR})${source}($|${NAME_SEPARATOR})`, "s");
  });
  return (id) => expressions.some((expression) => expression.test(id));
}

function excuses({ except, failing, flaky, skipped }: TestsCheck, roll: Baseline["roll"]): string[] {
  const excepted = exceptMatcher(except);
  const groups = { pass: false, fail: failing === "excuse", flaky: flaky !== "require", skip: skipped !== "require" };
  return roll.filter(([id, status]) => groups[status] || excepted(id)).map(([id]) => id);
}

/** Why the exit status does not agree with a roll on which all that is asked for passes. */
function disagreement({ tests }: TestsCheck, { items, code, ending, runners }: RollCall): string | undefined {
  if (runners.some(({ ended }) => !ended)) return `the test runner did not reach its end; \`${tests}\` ${ending}`;
  const troubled = runners.find(({ problem }) => problem);
  if (troubled) return `every test passes, but ${troubled.name} reports ${troubled.problem}`;
  const unexplained = runners.find((runner) => runner.keptGoing && runner.code !== 0 && !runner.sawFailure);
  if (unexplained) return `every test passes, but ${unexplained.name} exited with status ${unexplained.code}`;
  // A runner that could not be made to exit 0 is the reason for the status, when an excused test failed in it.
  const explained = runners.some(({ keptGoing, sawFailure }) => sawFailure && !keptGoing);
  if (code !== 0 && (code === null || !explained)) return `every test passes, but \`${tests}\` ${ending}`;
  return [...items].some(([, { status }]) => status === "pass") ? undefined : "no test ran";
}

function decide(check: TestsCheck, seen: RollCall, { roll, excused }: Omit<Baseline, "met">): CheckResult {
  const { items, output, ending } = seen;
  const frozen = new Map(roll);
  const excusedIds = new Set(excused);
  const excepted = exceptMatcher(check.except);
  const asked = roll.filter(([id]) => !excusedIds.has(id));
  // Tests that calibration could not reach, behind a file that did not load or a runner that never started.
  const arrivals = [...items].filter(([id, { status }]) => {
    const excusedSkip = status === "skip" && check.skipped === "excuse";
    return !frozen.has(id) && !excusedIds.has(fileOf(id)) && !excepted(id) && !excusedSkip;
  });

  const failures: Failure[] = [];
  const passes = (id: string): boolean => {
    const { status, message } = items.get(id) ?? { message: "it did not report" };
    if (status !== "pass") failures.push({ id, message: status === "skip" ? "it was skipped" : message });
    return status === "pass";
  };
  const arrived = arrivals.map(([id]) => ({ id, passed: passes(id) }));
  const arrivedTests = arrived.filter(({ id }) => !isFileId(id));
  const shareOf = (tests: typeof arrived): number =>
    tests.filter(({ passed }) => passed).length / Math.max(1, tests.length);

  let [fixed, broken, owed] = [0, 0, 0];
  const filesWithTests = new Set(roll.filter(([id]) => !isFileId(id)).map(([id]) => fileOf(id)));
  for (const [id, status] of asked) {
    const passed = passes(id);
    const standsForTests = isFileId(id) && !filesWithTests.has(id);
    if (isFileId(id) && !standsForTests) continue;
    if (status === "pass") broken += passed ? 0 : 1;
    else {
      owed += 1;
      const own = standsForTests ? arrivedTests.filter((test) => fileOf(test.id) === id) : [];
      fixed += own.length > 0 ? shareOf(own) : Number(passed);
      // Tests that a shared helper declares are filed under the helper.
      const hasTests = [...items.keys()].some(
        (test) => !isFileId(test) && !frozen.has(test) && (fileOf(test) === id || !items.has(fileOf(test))),
      );
      if (standsForTests && passed && !hasTests && !seen.scripts.has(id)) {
        failures.push({ id, message: "it ran no tests" });
        fixed -= 1;
      }
    }
  }
  if (roll.length === 0) [fixed, owed] = [shareOf(arrivedTests), 1];

  const tests = [...asked.map(([id]) => id), ...arrivals.map(([id]) => id)].filter(
    (id) => !isFileId(id) || seen.scripts.has(id),
  );
  const failing = new Set(failures.map(({ id }) => id));
  const failed = tests.filter((id) => failing.has(id)).length;
  const reasons = [
    failed > 0 && `${failed} of ${count(tests.length, "test")} do not pass`,
    failing.size > failed && `${count(failing.size - failed, "test file")} did not run to the end`,
  ].filter(Boolean);
  const note = seen.code === null ? `; \`${check.tests}\` ${ending}` : "";
  const reason = seen.damage ?? (reasons.length > 0 ? reasons.join(", and ") + note : disagreement(check, seen));
  if (reason) return { outcome: "unmet", score: partialScore(fixed, broken, owed), reason, failures, output };
  const spared = excused.length > 0 ? ` (${excused.length} excused)` : "";
  return {
    outcome: "met",
    score: 1,
    reason: `${tests.length} of ${count(tests.length, "test")} pass${spared}`,
    failures,
    output,
  };
}

export const testsCheck: CheckKind<TestsCheck, RollCall> = {
  level: "in-process",
  observe: ({ tests, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, site, keepGoing) =>
    takeRoll(tests, site, { timeoutSeconds, keepGoing }),
  excuses,
  decide,
};
