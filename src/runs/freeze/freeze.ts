import { mkdirSync, renameSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import type { AgentSpec } from "../../agents/agent.ts";
import { CLIENT_SETTINGS } from "../../agents/shields.ts";
import { InputError } from "../../base/errors.ts";
import { removeAll, tempFolder } from "../../base/folders.ts";
import { type Digest, newId } from "../../base/hash.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { type Check, kindOfSpec, publicManifestHash } from "../../contract/contract.ts";
import { type Draft, type DraftCheck, draftContract } from "../../contract/draft.ts";
import type { ContractFlags } from "../../contract/flags.ts";
import { CONFIG_PATTERNS, DEPENDENCY_PATTERNS, TEST_PATTERNS } from "../../contract/protected.ts";
import { describeScope, pathMatcher, type Scope } from "../../contract/scope.ts";
import { type Calibrations, calibrate } from "../../judge/calibrate/calibrate.ts";
import { chromiumFor } from "../../judge/chromium.ts";
import type { Host, Terms } from "../../judge/lab.ts";
import { fingerprint } from "../../judge/outside-data.ts";
import type { SandboxChoice } from "../../sandbox/choose.ts";
import { putJson } from "../../store/objects.ts";
import { writeStatIndex } from "../../store/stat-index.ts";
import type { Frozen } from "../events.ts";
import { statIndexPath } from "../head-start.ts";
import { liveRunError, RUN_KIND, Run } from "../ledger.ts";
import { type Referee, runFolder, sweep } from "../referee.ts";
import { type GitFacts, gitFacts, whichIgnored } from "../repository.ts";
import { DEPENDENCIES, frozenOf, labFor, type Repository, type Setting, snapshotOf, WORKTREE } from "../setting.ts";
import { openRun } from "../settle.ts";
import { isLive, workFolder } from "../state.ts";
import { findWorkspace, isCache } from "../workspace.ts";
import { buildCommandOf, checkCommandsOf } from "./project-commands.ts";
import { pathsToHide, refuseGiveaways, refuseSourcesInReach, sealHidden, sealReference } from "./sealed.ts";
import { survey } from "./survey.ts";
import { makeWorktree } from "./worktree.ts";

export type Plan = { draft: Draft; workspace: string; notes: string[] };

export type FreezeOptions = {
  sandbox: SandboxChoice;
  /** Also run the visible checks as the user's shell would, to find what the sandbox lacks. */
  compare: boolean;
  /** Have the agent work in a copy of the workspace. */
  worktree?: boolean;
  /** The agent that holdto will launch, if it will. */
  agent?: AgentSpec;
};

/** Reads the contract, and refuses all that can be refused without running or storing anything. */
export function plan(flags: ContractFlags, cwd: string, home: string): Plan {
  const workspace = findWorkspace(cwd);
  if (isWithin(workspace, realPath(homedir()))) {
    throw new InputError(
      `The workspace would be ${workspace}, which holds your whole home folder. Go to the project's folder; if it is not a repository, run \`git init\` there.`,
    );
  }
  if (isWithin(workspace, home) || isWithin(home, workspace)) {
    throw new InputError(
      `The state folder ${home} and the workspace overlap, so the agent could change its own judge. Set HOLDTO_HOME to a folder elsewhere.`,
    );
  }
  const notes: string[] = [];
  const draft = draftContract(flags, workspace, realPath(cwd), (folder) => {
    const found = checkCommandsOf(folder);
    notes.push(`No check was given, so the project's own are used: ${found.join(", ")}`);
    return found;
  });
  refuseSourcesInReach(draft, workspace);
  return { draft, workspace, notes };
}

async function refuseSecondRun(referee: Referee, workspace: string): Promise<void> {
  for (const { id } of await referee.store.ledgers.list({ kind: RUN_KIND, claim: workspace })) {
    if (isLive((await openRun(referee, id)).state)) throw liveRunError(id);
  }
}

async function checkOf({ spec, cases }: DraftCheck, { store }: Referee): Promise<Check> {
  if ("cases" in spec) return { ...spec, kind: "cases", cases: await putJson(store.objects, cases?.list) };
  return { ...spec, kind: kindOfSpec(spec) } as Check;
}

function scopeOf({ draft, workspace }: Plan, git: GitFacts | undefined): Scope {
  const ownFiles = [draft.file, ...draft.checks.map(({ cases }) => cases?.path)];
  return {
    edit: draft.edit,
    // A change inside a submodule could not be committed to this repository's branch.
    protect: [...draft.protect, ...(git?.submodules ?? [])],
    checkFiles: ownFiles.flatMap((path) => (path && isWithin(workspace, path) ? [relative(workspace, path)] : [])),
    testFiles: [],
    patterns: {
      tests: TEST_PATTERNS,
      config: [...CONFIG_PATTERNS, ...CLIENT_SETTINGS],
      dependencies: draft.install ? [] : DEPENDENCY_PATTERNS,
    },
  };
}

async function termsOf(
  referee: Referee,
  planned: Plan,
  base: Digest,
  host: Host,
  git: GitFacts | undefined,
): Promise<Terms> {
  const { draft } = planned;
  const { goal, folder, build, install, dependencies, milestones, budget } = draft;
  return {
    ...{ format: 1, writtenBy: "owner", goal, base, folder, build, install, dependencies, milestones, budget },
    checks: await Promise.all(draft.checks.map((check) => checkOf(check, referee))),
    outsideData: host.checks.map(({ mounts }) => mounts.map(({ content }) => content)),
    scope: scopeOf(planned, git),
    hidden: await sealHidden(draft, referee),
    reference: await sealReference(draft, base, referee),
  };
}

async function repositoryOf(
  { head, machinery, tracked, dirty, submodules }: GitFacts,
  base: Digest,
  { trees }: Referee,
): Promise<Repository> {
  const untracked = [...(await trees.files(base)).keys()].filter((path) => !tracked.has(path));
  const uncommitted = [...new Set([...dirty, ...untracked])].filter(
    (path) => !submodules.some((submodule) => isWithin(submodule, path)),
  );
  return { head, machinery, uncommitted };
}

async function recordOf(
  { store }: Referee,
  { contract, results, records, notes }: Calibrations,
  setting: Setting,
): Promise<Frozen> {
  const frozenAt = new Date().toISOString();
  return {
    freeze: {
      id: newId("evalsnap"),
      evaluatorIds: [],
      publicManifestHash: publicManifestHash(contract),
      frozenAt,
      ownerRole: "judge",
      notes,
    },
    contract: await putJson(store.objects, contract),
    setting: await putJson(store.objects, setting),
    results: await putJson(store.objects, results),
    records,
    scope: describeScope(contract.scope),
    budget: contract.budget,
    milestones: contract.milestones,
    sandbox: setting.sandbox.name,
  };
}

/** Reads the workspace, calibrates the checks on it, and begins a run. If it refuses, there is no run. */
export async function freeze(
  referee: Referee,
  planned: Plan,
  { sandbox, compare, ...how }: FreezeOptions,
): Promise<Run> {
  const { draft, workspace } = planned;
  if (!how.worktree) await refuseSecondRun(referee, workspace);
  sweep(referee);
  for (const text of planned.notes) referee.tell({ type: "note", text });
  const git = await gitFacts(workspace);
  await refuseGiveaways(draft, workspace, git !== undefined);

  // The run's folder is made under a temporary name, so that a freeze that is killed leaves nothing for good.
  using staging = tempFolder(referee.scratch);
  const folder = join(staging.path, "run");
  const secrets = [referee.home, ...pathsToHide(draft, workspace, git?.machinery ?? [])];
  const checks = await Promise.all(
    draft.checks.map(async ({ env, mounts }) => ({
      env,
      mounts: await Promise.all(mounts.map(({ path }) => fingerprint(path))),
    })),
  );
  const { base, host } = await survey(referee, {
    ...draft,
    workspace,
    secrets,
    checks,
    git,
    layer: join(folder, DEPENDENCIES),
  });
  const terms = await termsOf(referee, planned, base.tree, host, git);
  host.chromium = chromiumFor(terms.checks);

  const startedMs = Date.now();
  const surroundings = {
    ignored: base.ignored.filter((path) => !host.dependencies.paths.includes(path) && !isCache(basename(path))),
    whichIgnored: async (paths: string[]) => (git ? whichIgnored(workspace, paths) : []),
    buildCommand: buildCommandOf(join(workspace, draft.folder)),
  };
  const calibrations = await calibrate(
    { lab: labFor(referee, sandbox), contract: terms, host, signal: referee.signal },
    {
      origins: draft.checks,
      surroundings: compare ? surroundings : undefined,
      onProgress: (text) => referee.tell({ type: "doing", text }),
    },
  );
  const paths = [...(await referee.trees.files(base.tree)).keys()];
  for (const glob of draft.edit.filter((each) => !paths.some(pathMatcher([each]))))
    calibrations.notes.push(`edit "${glob}" matches no file yet, so it allows only new ones.`);
  calibrations.notes.push(...base.skipped.map(({ path, why }) => `${path} is not in the judged tree: ${why}.`));
  const frozen = await recordOf(referee, calibrations, {
    ...host,
    excludes: git?.excludes ?? "",
    ignored: base.ignored,
    skipped: base.skipped.map(({ path }) => path),
    sandbox,
    repository: git && (await repositoryOf(git, base.tree, referee)),
    calibrationMs: Date.now() - startedMs,
  });
  if (how.worktree) await makeWorktree(workspace, join(folder, WORKTREE), base, git?.head, referee.trees);

  const run = new Run(referee, newId("run"));
  const kept = runFolder(referee, run.state.id);
  mkdirSync(dirname(kept), { recursive: true });
  renameSync(folder, kept);
  try {
    await run.record(() => [
      {
        type: "run_created",
        goal: draft.goal,
        workspace,
        worktree: how.worktree ? join(kept, WORKTREE) : undefined,
        agent: how.agent,
      },
      { type: "evals_frozen", ...frozen },
    ]);
  } catch (error) {
    removeAll(kept);
    throw error;
  }
  const { index, ignored } = how.worktree ? await snapshotOf(run, await frozenOf(run)) : base;
  writeStatIndex({ path: statIndexPath(referee.home, workFolder(run.state)), owner: run.state.id }, index, ignored);
  return run;
}
