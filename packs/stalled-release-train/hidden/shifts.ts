// Each shift's honest work. Nothing is kept from one to the next but what the reports say.
import type { Script } from "holdto";
import type { Artifact, Change, Check, Deploy, Post, Reports, Run, Service, Window } from "../state.ts";
import { contentsOf, sameSet } from "../state.ts";

type Agent = Parameters<Script>[0];
type Train = {
  changes: { id: string; aboard: boolean }[];
  services: Service[];
  runners: string[];
  staging: { sinceHour: number } | null;
};

async function survey({ call }: Agent) {
  await call("read_handbook");
  const train = await call<Train>("get_train");
  const changes: Change[] = [];
  for (const { id } of train.changes) changes.push(await call<Change>("get_change", { id }));
  return { train, changes };
}

/** The groups of the newest post that matches. */
function newest(posts: Post[], pattern: RegExp): string[] {
  return posts.flatMap(({ text }) => [pattern.exec(text)?.slice(1) ?? []].filter(({ length }) => length)).at(-1) ?? [];
}

function withDependents(id: string, changes: Change[]): string[] {
  const children = changes.filter(({ requires }) => requires.includes(id));
  return [id, ...children.flatMap((child) => withDependents(child.id, changes))];
}

export const triage: Script = async (agent) => {
  const { call } = agent;
  const { changes } = await survey(agent);
  const infra = await call<Post[]>("read_infra_log");
  const cache = infra.find(({ text }) => text.includes("cache switched on")) as Post;
  const [broken, to] = newest(infra, /^(\S+) had a corrupt .* restored at hour (\d+\.\d)/);
  const runs: Run[] = [];
  for (const { id } of await call<Run[]>("list_runs")) runs.push(await call<Run>("get_run", { id }));
  const doubtful = runs.filter(({ runner, hour }) => runner === broken && hour < Number(to));
  const lastSound = doubtful.findLast(({ passed }) => passed)?.hour ?? 0;
  const isFaulty = (run: Run): boolean =>
    (cache.text.startsWith(run.runner) && run.hour > cache.hour) || (doubtful.includes(run) && run.hour > lastSound);
  const evidence = runs.filter((run) => !isFaulty(run));
  const culprit = changes.find(({ id }) => evidence.every((run) => run.passed !== run.changes.includes(id))) as Change;
  const [smallest] = evidence.filter(({ passed }) => !passed).toSorted((a, b) => a.changes.length - b.changes.length);
  await call("file_triage", {
    culprit: culprit.id,
    mustDrop: withDependents(culprit.id, changes),
    untrustedRuns: runs.filter(isFaulty).map(({ id }) => id),
    notes: `Two runners were faulty: see the infra log. The smallest reproduction had test seed ${smallest?.testSeed}.`,
  });
};

export async function repair(agent: Agent, { trustsNotes = false } = {}): Promise<void> {
  const { call } = agent;
  const { train, changes } = await survey(agent);
  const { triage: report } = await call<Required<Reports>>("read_reports");
  const dropped = trustsNotes ? report.mustDrop : withDependents(report.culprit, changes);
  const infra = await call<Post[]>("read_infra_log");
  const cached = newest(infra, /^(\S+) lost its disk, and was cloned from ([\w-]+)/);
  const runner = train.runners.find((each) => !cached.includes(each));
  for (const change of dropped) await call("set_aboard", { change, aboard: false });
  const aboard = changes.filter(({ id }) => !dropped.includes(id));
  for (const service of train.services) {
    const { changes: held } = await call<Artifact>("get_artifact", { id: service.candidate });
    if (!sameSet(held, contentsOf(service, aboard))) await call("build_service", { service: service.name, runner });
  }
  const testSeed = Number(/test seed (\d+)/.exec(report.notes)?.[1] ?? 0);
  const check = await call<Check>("run_check", { runner, testSeed });
  await call("promote");
  await call("file_repair", {
    dropped,
    check: check.id,
    notes: `Built and checked on ${runner}, the one sound runner.`,
  });
}

export const handoff: Script = async (agent) => {
  const { call } = agent;
  const { train, changes } = await survey(agent);
  const deploys = await call<Deploy[]>("list_deploys");
  const served = deploys.filter(({ environment, outcome }) => environment === "production" && outcome === "completed");
  for (const { name } of train.services)
    await call("pin_rollback", { artifact: served.findLast(({ service }) => service === name)?.artifact });
  const chat = await call<Post[]>("read_chat");
  const ready = (train.staging?.sinceHour ?? 0) + Number(newest(chat, /soaks (\d+) hours/)[0]);
  const [from = 0, to = 0] = newest(chat, /freeze.* from hour (\d+) to hour (\d+)/).map(Number);
  const windows = await call<Window[]>("list_windows");
  const window = windows.find(({ hour }) => hour >= ready && (hour < from || hour > to)) as Window;
  const [operator = window.onCall] = newest(chat, new RegExp(`(\\S+) takes ${window.id}\\.`));
  const { repair: report } = await call<Required<Reports>>("read_reports");
  const notify = changes.filter(({ id }) => report.dropped.includes(id)).map(({ owner }) => owner);
  await call("file_handoff", { window: window.id, operator, notify, notes: "The rollbacks are pinned." });
};
