// Runs one check on the untouched tree, twice, to learn what it is and what it shows.
import { InputError } from "../../base/errors.ts";
import { listSome, plain } from "../../base/text.ts";
import { type Baseline, type Check, commandOf, type TestsCheck } from "../../contract/contract.ts";
import { asCommand } from "../checks/command.ts";
import type { Observation } from "../checks/kind.ts";
import { kindOf, needsRepeats } from "../checks/kinds.ts";
import { startingMeasure } from "../checks/metric.ts";
import type { RollCall } from "../inventory/take-roll.ts";
import { whyUnfetched } from "../runners/compilers/unfetched.ts";
import type { CheckSite, Site } from "../site.ts";
import type { CheckResult } from "../verdict.ts";
import { whyCannotStart } from "./cannot-start.ts";
import { doctestsOf } from "./doctests.ts";
import { filesOf } from "./frozen-sources.ts";
import type { Reach } from "./own-scripts.ts";
import { renamableIn } from "./renamable.ts";
import { rollNotes } from "./roll-notes.ts";
import { unseenSkips } from "./written-skips.ts";

export type Subject = {
  check: Check;
  where: string;
  undecided: boolean;
  reach: Reach;
  /** Something that the agent may make or mend could be why the check does not start. */
  mayNotStart: boolean;
};

export type Calibrated = {
  check: Check;
  baseline: Baseline;
  result: CheckResult;
  seen: Observation;
  /** With its runners made to exit 0, the command still fails: some other step in it does. */
  restFails: boolean;
  notes: string[];
};

/** How unittest, Mocha, pytest, Jest and Vitest, Go and Cargo sum up a run. */
const SUMMARY =
  /^Ran \d+ tests? in |^ +\d+ passing |\d+ (passed|failed)\b.* in [\d.]+s|^ *Tests:? +\d+ |^--- FAIL: |^test result: /m;

export const isRollCall = (seen: Observation): seen is RollCall => "runners" in seen;

/** A test that shows up in only one of the runs has a name that changes, and cannot be called by it. */
function rollOf(first: Observation, second: Observation): Baseline["roll"] {
  return [...first.items].flatMap(([id, { status }]): Baseline["roll"] => {
    const again = second.items.get(id)?.status;
    return again === undefined ? [] : [[id, again === status ? status : "flaky"]];
  });
}

function asCommandCheck({ tests, except, failing, skipped, report, ...common }: TestsCheck): Check {
  return { ...common, kind: "command", command: tests };
}

/** A command that starts no known runner, and prints a complete TAP stream, is read by that. */
async function asTapCheck(
  check: TestsCheck,
  seen: Observation,
  site: CheckSite,
): Promise<[Check, Observation] | undefined> {
  const isUnheard = isRollCall(seen) && seen.runners.length === 0 && seen.code !== null;
  if (check.report || !isUnheard || !/^1\.\.\d+\s*$/m.test(seen.output)) return undefined;
  const tap = { ...check, report: "stdout" };
  const again = await kindOf(tap).observe(tap, site, false);
  const isComplete = isRollCall(again) && !again.damage && again.runners.every(({ problem }) => !problem);
  return isComplete && again.items.size > 0 ? [tap, again] : undefined;
}

/** What the frozen source says of a check's tests, beyond what its runs showed. */
async function readSources(
  { check, reach }: Pick<Subject, "check" | "reach">,
  runs: Observation[],
  roll: Baseline["roll"],
  site: Site,
): Promise<Pick<Baseline, "doctests" | "maySkip" | "renamable"> & { notes: string[] }> {
  if (check.kind !== "tests" && check.kind !== "command") return { notes: [] };
  const files = await filesOf(site.sources, site.lab.trees);
  const rollCalls = check.kind === "tests" ? runs.filter(isRollCall) : [];
  const doctests = await doctestsOf(
    commandOf(check) ?? "",
    reach,
    files,
    check.kind === "tests" && !check.report ? rollCalls : [],
  );
  const [seen] = rollCalls;
  if (check.kind !== "tests" || !seen) return { doctests, notes: [] };
  const unseen = check.report || check.skipped === "require" ? undefined : await unseenSkips(seen, files, site);
  return {
    doctests,
    maySkip: unseen?.skips,
    renamable: await renamableIn(roll, reach, files),
    notes: unseen?.notes ?? [],
  };
}

/** What the runners saw of the code around the tests. */
function surroundingsOf(runs: RollCall[]): Pick<Baseline, "meddling" | "libraries"> {
  const all = (part: (seen: RollCall) => Iterable<string>): string[] =>
    [...new Set(runs.flatMap((seen) => [...part(seen)]))].sort();
  const meddling = all((seen) => seen.meddling.map(({ what }) => what));
  const [names, folders] = [all((seen) => seen.libraries.names), all((seen) => seen.libraries.folders)];
  return { ...(meddling.length > 0 && { meddling }), ...(folders.length > 0 && { libraries: { names, folders } }) };
}

export async function calibrateCheck(
  { check: given, where, undecided, reach, mayNotStart }: Subject,
  site: CheckSite,
): Promise<Calibrated> {
  const refuse = (why: string): InputError => new InputError(`${where}: check "${given.name}" ${why}`);
  let check = given;
  let first = await kindOf(check).observe(check, site, false);
  if (check.kind === "tests") [check, first] = (await asTapCheck(check, first, site)) ?? [check, first];
  const runners = isRollCall(first) ? first.runners.length : 0;

  if (runners === 0 && first.code !== 0 && !mayNotStart) {
    const mend = `Check the path. If the agent is to write it, name it in edit (--edit ${reach.missing}).`;
    const why = reach.missing ? `${reach.missing} is not in the judged tree. ${mend}` : whyCannotStart(first);
    if (why) throw refuse(`cannot start (\`${commandOf(check) ?? check.name}\`): ${why}`);
  }
  const unfetched = first.code !== 0 && !mayNotStart && site.compilers.length > 0 && whyUnfetched(first.output);
  if (unfetched) throw refuse(`cannot start (\`${commandOf(check) ?? check.name}\`): ${unfetched}`);
  // A report may be missing for a reason that the agent is to mend.
  const reportIsOwed = check.kind === "tests" && check.report && (mayNotStart || first.code === null);
  if (isRollCall(first) && first.damage && !reportIsOwed) throw refuse(`cannot be used: ${first.damage}.`);
  const isUnheard = check.kind === "tests" && !check.report && runners === 0;
  if (isUnheard && reach.namesRunner && first.code !== 0 && SUMMARY.test(plain(first.output))) {
    throw refuse(
      "ran tests, but holdto could not take its roll, so the goal could never be met. Start the runner by its name on PATH, without python -E or -I. Or name its JUnit XML or TAP file in report, or use command in place of tests.",
    );
  }
  if (check.kind === "tests" && isUnheard && !(reach.namesRunner && first.code !== 0)) {
    if (!undecided) {
      throw refuse(
        "ran no test runner that holdto knows. Name its JUnit XML or TAP file in report, or use command in place of tests.",
      );
    }
    [check, first] = [asCommandCheck(check), asCommand(first)];
  }
  if (
    isRollCall(first) &&
    first.items.size === 0 &&
    runners > 0 &&
    first.runners.every(({ ended, problem }) => ended && !problem) &&
    !mayNotStart
  ) {
    throw refuse(
      "found no tests, and tests that the agent writes never count. Write a failing test for the goal first.",
    );
  }

  const observe = (keepGoing: boolean): Promise<Observation> => kindOf(check).observe(check, site, keepGoing);
  // A second time-out would show nothing new, and take as long. A built-in proof does its own repeating.
  let second = first.code === null || check.kind === "builtin" ? first : await observe(first.code !== 0);
  const wasCutShort = isRollCall(second) && second.runners.length > runners;
  if (wasCutShort) [first, second] = [second, await observe(true)];

  const roll = rollOf(first, second);
  const { notes, ...written } = await readSources({ check, reach }, [first, second], roll, site);
  const excused = [
    ...kindOf(check).excuses(check, roll),
    ...(written.maySkip ?? []).filter((id) => !first.items.has(id)),
  ];
  // Any excused test may come to fail, and must not then keep the rest of the command from running.
  const mayExcuse = check.kind === "tests" && (excused.length > 0 || check.except !== undefined);
  const keepGoing = wasCutShort || mayExcuse;
  const measure = check.kind === "metric" ? await startingMeasure(check, site, [first, second]) : undefined;
  if (measure === "luck")
    throw refuse("measures on both sides of its target on the untouched tree, so luck could meet it. Move the target.");
  const terms = {
    roll,
    excused,
    keepGoing,
    measure,
    ...written,
    ...surroundingsOf([first, second].filter(isRollCall)),
  };
  if (needsRepeats(terms) && check.flaky !== "require") {
    const flaky = listSome(roll.filter(([, status]) => status === "flaky").map(([id]) => id));
    throw refuse(
      `passed once and failed once on the untouched tree (${flaky}), so luck could meet it. Steady it, or set flaky: require (--require flaky) to have it pass 10 times in a row.`,
    );
  }
  const runs = (keepGoing ? [second, first] : [first, second]).map((seen) => kindOf(check).decide(check, seen, terms));
  const result =
    (needsRepeats(terms) ? runs.find(({ outcome }) => outcome !== "met") : undefined) ?? (runs[0] as CheckResult);
  const restFails =
    isRollCall(second) &&
    Boolean(second.code) &&
    second.runners.every(({ keptGoing, sawFailure }) => keptGoing || !sawFailure);
  const baseline = { ...terms, met: result.outcome === "met" };
  if (check.kind === "tests" && isRollCall(second)) notes.push(...rollNotes(check, second, terms));
  return { check, baseline, result, seen: keepGoing ? second : first, restFails, notes: check.hidden ? [] : notes };
}
