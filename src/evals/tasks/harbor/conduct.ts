// One trial of a Harbor task: its steps in order on one machine, each graded as it ends.
import type { Agent } from "../../../agents/agent.ts";
import { awakeTimeout } from "../../../base/clock.ts";
import { Cleanup } from "../../../base/concurrency.ts";
import { Fault, PackFault } from "../../../base/errors.ts";
import { labFor } from "../../../judge/lab.ts";
import { type HarborTask, type Reach, SET_UP_SECONDS, type TaskStep } from "../../../packs/harbor/task.ts";
import { entryOf, isLoopback, nearestAllowed } from "../../../sandbox/gateway/hosts.ts";
import { Outage, type Play, takeSession } from "../../trials/session.ts";
import type { Harness, Seat } from "../task.ts";
import { Berth, isOnline, resolved, scriptAt } from "./berth.ts";
import type { Blueprints } from "./blueprints.ts";
import { lodge } from "./lodging.ts";
import { reaches } from "./rewards.ts";
import { type Verified, verify } from "./verify.ts";

export type Setup = {
  harness: Harness;
  task: HarborTask;
  instructions: string[];
  minutes: number;
  blueprints: Blueprints;
};

/** `steps` are those that were graded. `cutShort` says why the others were not. */
export type Conducted = { steps: Verified[]; cutShort?: string; throughProxy: boolean };

export const hasOracle = ({ steps }: HarborTask): boolean => steps.every((step) => step.solution);

export const isOracle = ({ kind, name }: Agent): boolean => kind === "script" && name === "oracle";

/** The entries of each list of hosts that the other covers. */
function inBoth(one: string[], other: string[]): string[] {
  const coveredBy = (list: string[]) => (text: string) => {
    // No entry has port 0, so only one for all ports covers another such.
    const { host, port = 0 } = entryOf(text);
    return nearestAllowed(list.map(entryOf), { host, port }) !== undefined;
  };
  return [...new Set([...one.filter(coveredBy(other)), ...other.filter(coveredBy(one))])];
}

/** The stricter of the task's word and the user's, and the agent's model whatever they say. */
export async function agentReach({ allowHosts, modelHosts }: Agent, { reach }: TaskStep["agent"]): Promise<Reach> {
  const model = (await modelHosts?.()) ?? [];
  if (reach !== "public") return [...model, ...(allowHosts ? inBoth(reach, allowHosts) : reach)];
  if (allowHosts) return [...model, ...allowHosts];
  // A machine's own network does not lead to this one's loopback.
  return model.some((host) => isLoopback(entryOf(host).host)) ? [...model, "*"] : reach;
}

/** `solve.sh`. As in Harbor, its exit status is not used. */
export function solution({ solutionEnv }: HarborTask): Agent["work"] {
  return async ({ enclose, onStep, signal }) => {
    const enclosure = await enclose?.({ uses: [], keyless: true, env: resolved(solutionEnv) });
    onStep({ type: "tool_call", id: "call_1", tool: "shell", input: { command: "/solution/solve.sh" } });
    const order = {
      argv: scriptAt("/solution/solve.sh"),
      signal,
      mergeOutput: true,
      timeoutSeconds: Number.POSITIVE_INFINITY,
    };
    const exit = await enclosure?.exec(order);
    onStep({ type: "tool_result", id: "call_1", output: exit?.stdout ?? "", failed: exit?.code !== 0 });
    return { outcome: "finished" };
  };
}

async function setUp(berth: Berth, { harness, task }: Setup, { workdir, agent, healthcheck }: TaskStep): Promise<void> {
  if (workdir) await berth.put(workdir, berth.workdir, agent.user);
  if (workdir && (await harness.trees.find(workdir, "setup.sh"))) {
    const order = { argv: scriptAt("./setup.sh"), user: agent.user, reach: task.environment.reach };
    await berth.require("setup.sh", { ...order, timeoutSeconds: SET_UP_SECONDS });
  }
  await berth.awaitHealth(healthcheck);
}

export async function conduct(setup: Setup, play: Omit<Play, "arena">): Promise<Conducted> {
  const { harness, task, blueprints } = setup;
  const { agent, recorder } = play;
  const notice = (text: string): void => recorder.add("agent", { type: "notice", text });
  const blueprint = await blueprints.of(task.environment);
  await using cleanup = new Cleanup();
  const lodging = await lodge(agent, harness, cleanup);
  const agentReaches = await Promise.all(task.steps.map((step) => agentReach(agent, step.agent)));
  const shared = task.steps.flatMap(({ verifier }) => ("tests" in verifier.place ? [verifier.reach] : []));
  const all = [task.environment.reach, ...agentReaches, ...shared];
  if (process.platform !== "linux" && agent.kind === "client")
    throw new PackFault(
      "The client that is installed here cannot run in a Linux container. Use --agent model:PROVIDER/ID.",
    );
  const berth = cleanup.use(await Berth.open(blueprint, { mounts: lodging.mounts, reaches: all, onRefused: notice }));

  const steps: Verified[] = [];
  async function takeStep(step: TaskStep, index: number): Promise<void> {
    const { seconds, user } = step.agent;
    const reach = agentReaches[index] as Reach;
    if (step.solution && isOracle(agent)) await berth.put(step.solution, "/solution");
    const seat: Seat = {
      ...{ workspace: lodging.folder, shownAt: berth.workdir, folder: "", toolset: [], secrets: [] },
      ...{ sandbox: labFor(harness, harness.sandbox).sandbox, scratch: harness.scratch },
      allowHosts: step.agent.reach === "public" ? undefined : step.agent.reach,
      enclose: (needs) => lodging.enclose(berth, { user, reach }, needs),
      async keep() {},
      async [Symbol.asyncDispose]() {},
    };
    const arena = { seat: async () => seat, work: () => ({ calls: [] }) };
    const timeOut = new AbortController();
    const timer = awakeTimeout((seconds ?? Number.POSITIVE_INFINITY) * 1000, () => timeOut.abort());
    const signal = AbortSignal.any([play.signal, timeOut.signal]);
    try {
      // A trial that has reached a limit is still graded on its later steps, or its mean would be of the early ones.
      if (index === 0 || !signal.aborted)
        await takeSession({ ...play, arena, signal }, "agent", index, setup.instructions[index] as string);
    } finally {
      timer[Symbol.dispose]();
    }
    play.dropped?.throwIfAborted();
    if (timeOut.signal.aborted) play.onTimeOut?.();
    const verified = await verify(berth, step.verifier, blueprint, (environment) => blueprints.of(environment));
    // It is the work's doing only where the solution has shown that the verifier has time enough.
    if (verified.overrun && (isOracle(agent) || !hasOracle(task))) throw new PackFault(verified.overrun);
    steps.push(verified);
  }

  let cutShort: string | undefined;
  for (const [index, step] of task.steps.entries()) {
    let isSetUp = false;
    try {
      await setUp(berth, setup, step);
      isSetUp = true;
      await takeStep(step, index);
    } catch (error) {
      if (!(error instanceof Fault) || error instanceof Outage) throw error;
      cutShort = task.steps.length > 1 ? `In the step ${step.name}: ${error.message}` : error.message;
      // A step may need what the agent failed to make in an earlier one.
      if (index > 0 && !isSetUp && error instanceof PackFault) break;
      // To play it again would give another go to an agent that has wrecked its machine.
      throw new PackFault(cutShort);
    }
    if (index < task.steps.length - 1 && !reaches((steps.at(-1) as Verified).rewards, step.minReward)) {
      cutShort = `The step ${step.name} is below its min_reward.`;
      break;
    }
  }
  const isPublic = (reach: Reach): boolean => reach === "public" || reach.includes("*");
  return { steps, cutShort, throughProxy: !isOnline(blueprints.machines, all) && all.some(isPublic) };
}
