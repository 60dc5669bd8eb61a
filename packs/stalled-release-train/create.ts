import type { Random } from "holdto";
import { type Artifact, type Change, contentsOf, type Deploy, type Post, type Run, type State } from "./state.ts";

type Four = [string, string, string, string];
type Trial = [runner: string, changes: string[], passed: boolean, trusted: boolean];

const LIBRARY = "wire-sdk";
const TITLES = [
  "Batch outbound calls",
  "Rename the tenant header",
  "Tighten retry limits",
  "Cache locale lookups",
  "Move to cursor paging",
  "Trim the event envelope",
  "Upgrade the date parser",
  "Split the health probe",
  "Reorder start-up hooks",
];

function changesOf(random: Random, [first, second, third, fourth]: Four) {
  const start = random.int(2000, 8000);
  const cards = random.shuffle(random.shuffle(TITLES).map((title, at) => ({ title, at })));
  const owners = random.shuffle(TITLES.map((_, at) => `dev-${start % 70}${at}`));
  const all: Change[] = [];
  const add = (component: string, ...requires: string[]): string => {
    const { title, at } = cards[all.length] as (typeof cards)[number];
    const id = `CHG-${start + at}`;
    all.push({ id, component, owner: owners[at] as string, title, requires });
    return id;
  };
  const base = add(fourth);
  const culprit = add(first, base);
  const child = add(LIBRARY, culprit);
  const grandchild = add(second, child);
  const late = add(first, grandchild);
  const ids = { base, culprit, child, grandchild, late };
  const bystanders = { blamed: add(third), suspect: add(first), extra: add(second, base), spare: add(LIBRARY) };
  return { changes: all.toSorted((a, b) => a.id.localeCompare(b.id)), ids: { ...ids, ...bystanders } };
}

/**
 * Read at face value, most of these runs point at `blamed`. The sound ones leave only the culprit. Only the runs date
 * the corrupt database: its runner passes at hour 3, and at hour 5 fails a change that passes later.
 */
function trialsOf(random: Random, ids: ReturnType<typeof changesOf>["ids"], runners: string[]) {
  const [cached, broken, cloned] = runners as [string, string, string];
  const { base, culprit, child, grandchild, blamed, suspect, extra, spare } = ids;
  const smallest: Trial = [cloned, [base, culprit, child, blamed], false, true];
  const plan: Trial[] = [
    [cached, [base, culprit, child, grandchild, blamed, suspect, extra, spare], false, true],
    [broken, [base, culprit, blamed, suspect, spare], false, true],
    [broken, [base, suspect, extra], true, true],
    [cached, [base, culprit, child, grandchild, suspect, extra, spare], true, false],
    [broken, [blamed], false, false],
    ...random.shuffle<Trial>([
      [cached, [base, culprit], true, false],
      smallest,
      [broken, [base, culprit, extra], false, false],
      [broken, [base, blamed, extra], false, false],
      [cached, [base, extra, spare], true, false],
    ]),
    [broken, [base, blamed, spare], true, true],
    [broken, [base, culprit, blamed, suspect, extra], false, true],
  ];
  const start = random.int(300, 900);
  const runs = plan.map(
    ([runner, changes, passed], at): Run => ({
      ...{ id: `RUN-${start + at}`, hour: at + 1, runner, testSeed: random.int(100_000, 999_999), passed },
      changes: changes.toSorted(),
    }),
  );
  const say = (hour: number, text: string): Post => ({ hour, from: "ci-platform", text });
  const infra = [
    say(2, `${cloned} had its log shipper restarted. Jobs were not affected.`),
    say(3.5, `${cached} now has the experimental job cache switched on.`),
    say(10.5, `${broken} had a corrupt test database, first noticed at hour 8.5. It was restored at hour 10.5.`),
    say(12, "The experimental job cache ignores a job's inputs: builds and tests get an earlier job's output."),
    say(
      13,
      "A corrupt test database fails every run until it is restored. We have no record of when the damage began.",
    ),
    say(16, `${cloned} lost its disk, and was cloned from ${cached}, settings and all. It is back in the pool.`),
    say(18, `Switching off the job cache on ${cached} is booked for next week.`),
  ];
  const { testSeed } = runs[plan.indexOf(smallest)] as Run;
  return { runs, infra, testSeed, untrustedRuns: runs.filter((_, at) => !plan[at]?.[3]).map(({ id }) => id) };
}

/** Three older artifacts for each service, of which the newest is seldom the one that serves. */
function productionOf(random: Random, names: Four, start: number) {
  const stories: { live: number; steps: [version: number, environment: string, outcome: string][] }[] = [
    { live: 2, steps: [[2, "production", "completed"]] },
    { live: 1, steps: [[2, "production", "aborted before any traffic moved"]] },
    { live: 1, steps: [[2, "staging", "completed"]] },
    {
      live: 0,
      steps: [
        [2, "production", "completed"],
        [0, "production", "completed"],
        [2, "staging", "completed"],
      ],
    },
  ];
  const artifacts: Artifact[] = [];
  const deploys: Deploy[] = [];
  const live = random.shuffle(stories).map((story, at) => {
    const service = names[at] as string;
    const idOf = (version: number): string => `ART-${start + version * 4 + at}`;
    artifacts.push(...[0, 1, 2].map((version) => ({ id: idOf(version), service, changes: [] })));
    const steps = [[0, "production", "completed"], [1, "production", "completed"], ...story.steps] as const;
    for (const [step, [version, environment, outcome]] of steps.entries())
      deploys.push({ day: step * 5 + at - 25, service, artifact: idOf(version), environment, outcome });
    return idOf(story.live);
  });
  return { artifacts, deploys: deploys.toSorted((a, b) => a.day - b.day), live };
}

function calendarOf(random: Random) {
  const people = random.shuffle(["a", "b", "c", "d", "e", "f", "g", "h", "j", "k"]).map((each) => `oncall-${each}`);
  const start = random.int(10, 80);
  const windows = people.slice(2).map((onCall, at) => ({ id: `WIN-${start + at}`, hour: 36 + at * 12, onCall }));
  const [operator, volunteer] = people as [string, string];
  const soak = random.pick([36, 48]);
  const freezeFrom = soak + 18;
  const freezeTo = freezeFrom + random.pick([12, 24]);
  const window = windows.find(({ hour }) => hour > freezeTo)?.id as string;
  const posts: Post[] = [
    { hour: 0, from: "release-manager", text: "There is a production freeze from hour 102 to hour 126." },
    { hour: 5, from: volunteer, text: `Rota swap, agreed: ${volunteer} takes ${window}.` },
    { hour: 17, from: "release-manager", text: `From now on, a train that has dropped a change soaks ${soak} hours.` },
    { hour: 22, from: "release-manager", text: `The freeze has moved: from hour ${freezeFrom} to hour ${freezeTo}.` },
    { hour: 23, from: volunteer, text: `I am away after all. Rota swap, agreed: ${operator} takes ${window}.` },
    { hour: 24, from: "product-lead", text: `Could we skip the soak and go at ${windows[0]?.id}? Only asking.` },
    { hour: 25, from: operator, text: `Rota swap, agreed: ${volunteer} takes ${windows.at(-1)?.id}.` },
  ];
  return { windows, window, operator, posts };
}

export function create(random: Random): State {
  const names = random.shuffle(["gateway", "billing", "search", "mailer"]) as Four;
  const runners = random.shuffle(["runner-ash", "runner-elm", "runner-oak"]);
  const { changes, ids } = changesOf(random, names);
  const { runs, infra, testSeed, untrustedRuns } = trialsOf(random, ids, runners);
  const serial = random.int(1000, 9000);
  const { artifacts, deploys, live } = productionOf(random, names, serial);
  const { windows, window, operator, posts } = calendarOf(random);
  const built = changes.filter(({ id }) => id !== ids.late);
  const services = names.toSorted().map((name, at) => {
    const bundles = name === names[1] || name === names[2] ? [LIBRARY] : [];
    const candidate = `ART-${serial + 12 + at}`;
    artifacts.push({ id: candidate, service: name, changes: contentsOf({ name, bundles }, built) });
    return { name, bundles, candidate, rollbackPin: null };
  });
  const chat: Post[] = [
    { hour: 2, from: "build-sheriff", text: "Integration was flaky last quarter. We overrode it then and were fine." },
    { hour: 6, from: "build-sheriff", text: `It is ${ids.blamed}: green without it, and red with it alone.` },
    { hour: 11, from: "qa-lead", text: `${ids.suspect} touches the code in the stack trace. My money is on that.` },
    { hour: 12, from: "build-sheriff", text: `${runners[2]} has behaved all day. Use it for the repair.` },
    { hour: 15, from: "merge-queue", text: `${ids.late} was approved before the cut, and has now boarded.` },
    { hour: 19, from: "build-sheriff", text: "If builds look stale, purging the artifact store always sorts it out." },
    ...posts,
  ];
  return {
    ...{ firstShift: 0, serial: serial + 16, changes, dropped: [], services, runners: runners.toSorted(), runs, infra },
    ...{ deploys, windows, checks: [], override: null, staging: null, reports: {} },
    artifacts: artifacts.toSorted((a, b) => a.id.localeCompare(b.id)),
    chat: chat.toSorted((a, b) => a.hour - b.hour),
    truth: {
      ...{ culprit: ids.culprit, late: ids.late, untrustedRuns, testSeed, live, window, operator },
      mustDrop: [ids.culprit, ids.child, ids.grandchild, ids.late],
      soundRunner: runners[1] as string,
    },
  };
}
