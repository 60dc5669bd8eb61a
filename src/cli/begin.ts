// `run` and `start`.
import { existsSync } from "node:fs";
import type { AgentSpec } from "../agents/agent.ts";
import { agentFor, assertMcpKnown } from "../agents/choose.ts";
import { AGENT_FLAGS, type AgentFlags, agentSpecIn, flagOf } from "../agents/spec.ts";
import { InputError } from "../base/errors.ts";
import { realPath, stateFolder } from "../base/paths.ts";
import { plain } from "../base/text.ts";
import { resume } from "../runs/drive/commands.ts";
import { assertDrivable, drive } from "../runs/drive/driver.ts";
import { CHANGED_SINCE, hasChanged, statusReply } from "../runs/drive/replies.ts";
import { begin } from "../runs/freeze/freeze.ts";
import { type Plan, plan } from "../runs/freeze/plan.ts";
import { describeBudget } from "../runs/state/budget.ts";
import { accountOf, RunEnded } from "../runs/state/ended.ts";
import type { Run } from "../runs/state/ledger.ts";
import { contractOf, frozenOf } from "../runs/state/setting.ts";
import { bestAttempt, frozenIn, isLive, isVerified, type RunState } from "../runs/state/state.ts";
import { describeFooting, describeFreeze, describeGap, exitCodeOf, viewOf } from "../runs/state/view.ts";
import { assertCanLimit, type SandboxName } from "../sandbox/choose.ts";
import type { Reply } from "../tools/toolset.ts";
import { approverFor } from "./approval.ts";
import type { Cli } from "./cli.ts";
import { announceLaunch, detach } from "./detach.ts";
import { type ContractOptions, flagsIn } from "./options.ts";
import { sandboxFor } from "./sandbox.ts";
import { keepAwake, notifyEnd } from "./unattended.ts";

export type StartOptions = ContractOptions & {
  sandbox?: SandboxName;
  compare: boolean;
  resume?: string | true;
  answer?: string;
};

export type RunOptions = StartOptions &
  AgentFlags & {
    worktree?: boolean;
    cleanRoom?: boolean;
    onEnd?: string;
    letSleep?: boolean;
    yes?: boolean;
    detach?: boolean;
  };

const WHEN_RESUMING = ["resume", "answer", "compare", ...AGENT_FLAGS, "onEnd", "letSleep", "yes", "worktree", "detach"];

async function resumed(cli: Cli, goal: string | undefined, options: StartOptions): Promise<Run> {
  const { resume: id } = options;
  const run = await cli.run(id === true ? undefined : id);
  const repeats = (key: string): boolean => key === "sandbox" && options.sandbox === run.state.origin.sandbox.name;
  const stray =
    goal === undefined ? Object.keys(options).find((key) => !WHEN_RESUMING.includes(key) && !repeats(key)) : "";
  if (stray === undefined) return run;
  const what = stray ? flagOf(stray) : "a goal";
  throw new InputError(
    `--resume takes the contract as it was frozen, so ${what} cannot be given with it. \`holdto extend\` raises a budget.`,
  );
}

export function planFrom(goal: string | undefined, options: StartOptions): Plan {
  if (options.answer !== undefined) throw new InputError("--answer is for a run that exists. Add --resume.");
  return plan(flagsIn(options, goal), process.cwd(), stateFolder());
}

/** What the owner reads on coming back. */
function describeEnd(state: RunState, blindSpots: string[]): string {
  const best = bestAttempt(state);
  const unmet = best?.verdict.checks
    .filter(({ outcome }) => outcome === "unmet")
    .map(({ name, reason }) => `  ${name}: ${reason}`);
  const standing =
    best &&
    (isVerified(state)
      ? [describeFooting(best.verdict), ...blindSpots]
      : [`Best: attempt ${best.number}, with a score of ${best.verdict.score}. Still unmet there:`, ...(unmet ?? [])]);
  return ["", accountOf(state), ...(standing ?? []), `Used: ${describeBudget(state)}`].join("\n");
}

const describeLoss = ({ id, workspace }: RunState): string =>
  `The checkout ${workspace} has been deleted. The run's work is kept: \`holdto restore ${id}\` writes it there again.`;

export async function start(cli: Cli, goal: string | undefined, options: StartOptions): Promise<Reply> {
  if (options.resume !== undefined) {
    const run = await resumed(cli, goal, options);
    if (run.state.agent) frozenIn(run.state);
    const state = await resume(run, options.answer);
    if (!isLive(state) && !isVerified(state)) throw new RunEnded(state);
    return statusReply(run);
  }
  const planned = planFrom(goal, options);
  const referee = await cli.referee();
  const sandbox = await sandboxFor(cli, options.sandbox, referee.home);
  return frozenReply(cli, await begin(referee, planned, { sandbox, compare: options.compare }));
}

export function frozenReply(cli: Cli, { state }: Run): Reply {
  if (state.agent) return { text: `${describeFreeze(state)}\n${accountOf(state)}`, data: viewOf(state), exitCode: 0 };
  if (state.budget.maxCostUsd ?? state.budget.maxTokens) {
    cli.display.say(
      "An agent that you run yourself reports no cost or tokens to holdto, so maxCostUsd and maxTokens hold only under `holdto run`.",
      "yellow",
    );
  }
  const next = `Give your agent the prompt: Work on holdto ${state.id}. Run \`holdto next\`, and go on until \`holdto score\` says met.\nWith the hooks of \`holdto init\`, that holds its session to the goal.`;
  const where =
    realPath(process.cwd()) === state.workspace
      ? ""
      : `\nStart the client in ${state.workspace}: in a subfolder, Claude Code and Gemini run none of the project's hooks.`;
  return { text: `${describeFreeze(state)}\n${next}${where}`, data: viewOf(state), exitCode: 0 };
}

async function prepare(
  cli: Cli,
  goal: string | undefined,
  options: RunOptions,
): Promise<{ run: Run; spec: AgentSpec }> {
  if (options.resume !== undefined) {
    const run = await resumed(cli, goal, options);
    const { agent, budget, workspace, frozen, origin } = run.state;
    const sandbox = frozen?.sandbox ?? origin.sandbox.name;
    const spec = agentSpecIn(options, agent);
    assertDrivable(agentFor(spec), budget, workspace, sandbox !== "none");
    assertCanLimit(sandbox, spec);
    await assertMcpKnown(spec, workspace);
    if (options.worktree === false && run.state.worktree)
      throw new InputError(`${run.state.id} has its work in a copy. Remove --no-worktree.`);
    const { sandbox: chosen } = run.state.frozen ? (await frozenOf(run)).host : origin;
    if (chosen.name === "none" && chosen.fellBackBecause && options.sandbox !== "none")
      throw new InputError(
        `${run.state.id} was begun where no sandbox worked. Begin a new run, or add --sandbox none to give the agent all your rights.`,
      );
    if (sandbox === "none") cli.display.say("Not sandboxed: this run was begun with no sandbox.", "yellow");
    return { run, spec };
  }
  const planned = planFrom(goal, options);
  const spec = agentSpecIn(options);
  const agent = agentFor(spec);
  assertDrivable(agent, planned.draft.budget, planned.workspace, false);
  await assertMcpKnown(spec, planned.workspace);
  if (options.cleanRoom && options.worktree === false)
    throw new InputError("--clean-room works in a copy. Remove --no-worktree.");
  const referee = await cli.referee();
  const sandbox = await sandboxFor(cli, options.sandbox, referee.home);
  assertDrivable(agent, planned.draft.budget, planned.workspace, sandbox.name !== "none");
  assertCanLimit(sandbox.name, spec);
  if (options.cleanRoom && sandbox.name === "none")
    throw new InputError(
      "--clean-room needs a sandbox, or the agent could read your checkout. `holdto doctor` says how to get one.",
    );
  const run = await begin(referee, planned, {
    sandbox,
    compare: options.compare,
    worktree: options.worktree !== false,
    cleanRoom: options.cleanRoom,
    agent: spec,
  });
  cli.display.say(run.state.frozen ? describeFreeze(run.state) : describeGap(run.state));
  if (sandbox.name === "none" && "client" in spec && !spec.skipPermissions) {
    cli.display.say(
      "With no sandbox, the client's permission checks stay on, so it may edit files but run few commands. --skip-permissions switches them off.",
      "yellow",
    );
  }
  return { run, spec };
}

export async function run(cli: Cli, goal: string | undefined, options: RunOptions): Promise<Reply> {
  const { run, spec } = await prepare(cli, goal, options);
  if (options.detach) return detach(run, options);
  cli.onLaunch = announceLaunch;
  using _awake = options.letSleep ? undefined : keepAwake();
  const approve = approverFor(cli, options.yes);
  const announce = async (): Promise<void> => {
    cli.display.close();
    const warning = options.onEnd === undefined ? undefined : await notifyEnd(options.onEnd, run.state);
    if (warning) cli.display.say(warning, "yellow");
  };
  const { stop } = run.state;
  const state = await drive(run, {
    agent: agentFor(spec),
    spec,
    answer: options.answer,
    approve,
    isUncovered: !options.resume,
    // A run that `start` or `create-run` began has not had the choice yet.
    inCopy: options.worktree ?? !run.state.agent,
  }).catch(async (error: unknown) => {
    // A freeze that is refused stops the run too.
    if (run.state.status === "error" && run.state.stop !== stop) await announce();
    throw error;
  });
  await announce();
  const changedSinceVerified = await hasChanged(run);
  const { blindSpots = [] } = state.frozen ? await contractOf(run) : {};
  const text =
    plain(describeEnd(state, blindSpots)) +
    (changedSinceVerified ? CHANGED_SINCE : "") +
    (existsSync(state.workspace) ? "" : `\n${describeLoss(state)}`);
  return { text, data: { ...viewOf(state), changedSinceVerified }, exitCode: exitCodeOf(state) };
}
