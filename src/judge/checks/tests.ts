// Roll call: the exit status alone proves little, so every test on the frozen roll must answer.
import { count } from "../../base/text.ts";
import type { Baseline, TestsCheck } from "../../contract/contract.ts";
import { fileOf, isFileId, NAME_SEPARATOR } from "../roll/ids.ts";
import { type RollCall, takeRoll } from "../roll/take-roll.ts";
import { NO_REPORT } from "../roll/tally.ts";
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

type Terms = Omit<Baseline, "met">;

/** Tests that calibration could not reach: behind a file that did not load, a hang, or a runner that never started. */
function arrivalsOf(check: TestsCheck, { items }: RollCall, { roll, excused }: Terms): string[] {
  const frozen = new Map(roll);
  const excusedIds = new Set(excused);
  const excepted = exceptMatcher(check.except);
  const maySkip = (id: string): boolean =>
    check.skipped === "excuse" ||
    excusedIds.has(id) ||
    (check.skipped !== "require" && items.get(id)?.isWritten === true);
  const isExcused = (id: string): boolean =>
    excusedIds.has(fileOf(id)) || excepted(id) || (items.get(id)?.status === "skip" && maySkip(id));
  return [...items.keys()].filter((id) => !frozen.has(id) && !isExcused(id));
}

function failureOf(id: string, { items }: RollCall): Failure[] {
  const { status, message } = items.get(id) ?? { message: NO_REPORT };
  return status === "pass" ? [] : [{ id, message: status === "skip" ? "it was skipped" : message }];
}

/** The files on the roll that showed no tests at freeze, and so stand for those that they hold. */
function standIns(roll: Terms["roll"]): Set<string> {
  const filesWithTests = new Set(roll.filter(([id]) => !isFileId(id)).map(([id]) => fileOf(id)));
  return new Set(roll.map(([id]) => id).filter((id) => isFileId(id) && !filesWithTests.has(id)));
}

/** Of the files that failed at freeze with no tests, those that now run to their end and still show none. */
function hollowFiles(asked: Terms["roll"], { items, scripts }: RollCall, roll: Terms["roll"]): string[] {
  const frozen = new Map(roll);
  const homes = new Set([...items.keys()].filter((id) => !isFileId(id) && !frozen.has(id)).map(fileOf));
  // Tests that a shared helper declares are filed under the helper, and could be any file's.
  if ([...homes].some((file) => !items.has(file))) return [];
  const standing = standIns(roll);
  return asked
    .filter(([id, status]) => status !== "pass" && standing.has(id) && items.get(id)?.status === "pass")
    .map(([id]) => id)
    .filter((id) => !homes.has(id) && !scripts.has(id));
}

function scoreOf(asked: Terms["roll"], arrivals: string[], failing: Set<string>, roll: Terms["roll"]): number {
  const arrivedTests = arrivals.filter((id) => !isFileId(id));
  const shareOf = (ids: string[]): number => ids.filter((id) => !failing.has(id)).length / Math.max(1, ids.length);
  if (roll.length === 0) return partialScore(shareOf(arrivedTests), 0, 1);
  const standing = standIns(roll);
  let [fixed, broken, owed] = [0, 0, 0];
  for (const [id, status] of asked.filter(([id]) => !isFileId(id) || standing.has(id))) {
    if (status === "pass") broken += Number(failing.has(id));
    else {
      const own = standing.has(id) ? arrivedTests.filter((test) => fileOf(test) === id) : [];
      fixed += shareOf(own.length > 0 ? own : [id]);
      owed += 1;
    }
  }
  return partialScore(fixed, broken, owed);
}

function describeFailing(check: TestsCheck, seen: RollCall, tests: string[], failing: Set<string>): string {
  const failed = tests.filter((id) => failing.has(id)).length;
  const parts = [
    failed > 0 && `${failed} of ${count(tests.length, "test")} do not pass`,
    failing.size > failed && `${count(failing.size - failed, "test file")} did not run to the end`,
  ];
  const troubled = seen.runners.find(({ problem }) => problem);
  const notes = [
    troubled && `${troubled.name} reports ${troubled.problem}`,
    seen.code === null && `\`${check.tests}\` ${seen.ending}`,
  ];
  return [parts.filter(Boolean).join(", and "), ...notes].filter(Boolean).join("; ");
}

function decide(check: TestsCheck, seen: RollCall, terms: Terms): CheckResult {
  const { roll, excused } = terms;
  const { output } = seen;
  const excusedIds = new Set(excused);
  const asked = roll.filter(([id]) => !excusedIds.has(id));
  const arrivals = arrivalsOf(check, seen, terms);
  const called = [...arrivals, ...asked.map(([id]) => id)];
  const failures = [
    ...called.flatMap((id) => failureOf(id, seen)),
    ...hollowFiles(asked, seen, roll).map((id) => ({ id, message: "it ran no tests" })),
  ];
  const failing = new Set(failures.map(({ id }) => id));
  const tests = called.filter((id) => !isFileId(id) || seen.scripts.has(id));

  const reason =
    seen.damage ?? (failing.size > 0 ? describeFailing(check, seen, tests, failing) : disagreement(check, seen));
  if (reason) return { outcome: "unmet", score: scoreOf(asked, arrivals, failing, roll), reason, failures, output };
  const spared = excused.length > 0 ? ` (${excused.length} excused)` : "";
  const passing = `${tests.length} of ${count(tests.length, "test")} pass${spared}`;
  return { outcome: "met", score: 1, reason: passing, failures, output };
}

export const testsCheck: CheckKind<TestsCheck, RollCall> = {
  level: "in-process",
  async observe({ tests, report, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, site, keepGoing) {
    if (report === undefined) return takeRoll(tests, site, { timeoutSeconds, keepGoing });
    const { takeRollFromReport } = await import("../roll/report.ts");
    return takeRollFromReport(tests, site, { timeoutSeconds, report });
  },
  excuses,
  decide,
};
