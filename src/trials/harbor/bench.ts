// A Harbor task as a bench. Its trials are graded as they are played, since no tree can hold a running machine.
import type { Agent } from "../../agents/agent.ts";
import { timerMs } from "../../base/concurrency.ts";
import { Fault, InputError, PackFault } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { oneLine } from "../../base/text.ts";
import type { Harbor, HarborTask } from "../../packs/harbor/task.ts";
import type { Pack } from "../../packs/pack.ts";
import type { Bench, Harness } from "../bench.ts";
import { Recorder } from "../rollout.ts";
import type { Grade } from "../trial.ts";
import { referencesIn } from "./berth.ts";
import { type Conducted, conduct, isOracle, type Stage, solution } from "./conduct.ts";
import { combine, keyIn, valueAt } from "./rewards.ts";
import { environmentsOf, Sites, variablesOf } from "./sites.ts";

const hasOracle = ({ steps }: HarborTask): boolean => steps.every((step) => step.solution);

/** What the result rests on. */
async function notesOn({ task, sites }: Stage, { steps, throughProxy }: Conducted): Promise<string[]> {
  const used = environmentsOf({ ...task, steps: task.steps.slice(0, steps.length) });
  const ofImages = await Promise.all(used.map(async (environment) => (await sites.of(environment)).image.notes));
  const given = [...new Set(variablesOf(task).flatMap(referencesIn))].filter((name) => name in process.env);
  const notes = [
    task.steps.some(({ verifier }) => "tests" in verifier.place) &&
      "The verifier is shared: it graded what the agent left behind, with programs that the agent could have changed. It could not see the machine's processes.",
    !hasOracle(task) && "It has no solution/solve.sh, so nothing shows that its verifier can be passed here.",
    ...ofImages.flat(),
    throughProxy && "Public hosts could be reached only through an HTTP proxy.",
    given.length > 0 && `It was given these variables of yours: ${given.join(", ")}.`,
  ];
  return [...new Set(notes.filter((note) => note !== false))];
}

async function gradeOf(
  stage: Stage,
  conducted: Conducted,
  known: string | undefined,
): Promise<Grade & { key: string }> {
  const { task } = stage;
  const rewards = combine(
    task,
    conducted.steps.map((step) => step.rewards),
  );
  // A key that the oracle earned, and that an agent's steps never reached, counts as 0.
  const key = known && task.steps.length > 1 ? known : keyIn(rewards, known ?? task.rewardKey);
  const details = conducted.steps.map(({ rewards, output }, at) => {
    const score = valueAt(rewards, key) ?? 0;
    const reason = `the verifier wrote ${oneLine(JSON.stringify(rewards), 400)}`;
    return { name: task.steps[at]?.name as string, score, reason, output: score >= 1 ? undefined : output };
  });
  const reward = valueAt(rewards, key) ?? 0;
  const { cutShort } = conducted;
  if (cutShort && reward >= 1)
    throw new PackFault(`Its reward of ${reward} is no pass, since not every step was taken. ${cutShort}`);
  return {
    ...{ key, outcome: reward >= 1 ? "met" : "unmet", reward, rewards, details, failureModes: [] },
    reason: cutShort,
    stages: Object.fromEntries(task.steps.map(({ name }, at) => [name, details[at]?.score ?? null])),
    notes: await notesOn(stage, conducted),
  };
}

/** Gives the key of the reward that counts, if there is an oracle to show it. */
async function tryOracle(stage: Stage): Promise<string | undefined> {
  const { harness, task, sites } = stage;
  await sites.of(task.environment);
  if (!hasOracle(task)) return undefined;
  const agent: Agent = { name: "oracle", kind: "script", reports: { cost: true, tokens: true }, work: solution(task) };
  const recorder = new Recorder(harness.secrets);
  const signal = AbortSignal.any([harness.signal, AbortSignal.timeout(timerMs(stage.minutes * 60_000))]);
  try {
    const conducted = await conduct(stage, { agent, recorder, signal, costLeftUsd: () => undefined, onUsage() {} });
    const { key, outcome, reward, details, reason } = await gradeOf(stage, conducted, undefined);
    if (outcome === "met") return key;
    const failed = recorder.rollout.steps.find((step) => step.type === "tool_result" && step.failed);
    const solving =
      failed?.type === "tool_result" ? ` solve.sh failed: ${oneLine(failed.output.slice(-200), 200)}` : "";
    const said = oneLine(details.findLast(({ output }) => output)?.output?.slice(-300) ?? "", 300);
    throw new Fault(
      `It scores ${reward}.${reason ? ` ${reason}` : ""}${solving}${said && ` The verifier printed: ${said}`}`,
    );
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    throw new PackFault(`The task's own solution does not pass here, so no agent was tried. ${error.message}`);
  }
}

export async function harborBench(harness: Harness, pack: Pack, task: Harbor): Promise<Bench> {
  const refuse = (): never => {
    throw new InputError(`${pack.key} is a Harbor task, which only \`holdto eval\` can play and grade.`);
  };
  const bench = { pack, open: refuse, grade: refuse };
  const refused = (refusal: string): Bench => {
    const ready = (): Promise<never> => Promise.reject(new PackFault(refusal));
    return { ...bench, refusal, ready, scripted: () => ready };
  };
  if ("fault" in task) return refused(task.fault);

  const stage = { harness, task, instructions: pack.instructions, minutes: pack.maxMinutes, sites: new Sites(harness) };
  try {
    await stage.sites.vet(task);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return refused(error.message.startsWith("Its ") ? `${pack.key}: ${error.message}` : error.message);
  }
  const ready = once(() => tryOracle(stage));
  return {
    ...bench,
    ready,
    scripted: () => solution(task),
    async conduct(play) {
      if (isOracle(play.agent) && !hasOracle(task)) throw new PackFault(`${pack.key} has no solution/solve.sh.`);
      const { key, ...grade } = await gradeOf(stage, await conduct(stage, play), await ready());
      return grade;
    },
  };
}
