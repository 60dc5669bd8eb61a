import { join } from "node:path";
import type { Digest } from "../../base/hash.ts";
import type { Contract } from "../../contract/contract.ts";
import { valuesOf } from "../../contract/variables.ts";
import type { Frozen } from "../../judge/frozen.ts";
import { type Host, judgeResources } from "../../judge/resources.ts";
import type { SandboxChoice } from "../../sandbox/choose.ts";
import { statIndexPath } from "../../store/layout.ts";
import { noteLiterals } from "../../store/redaction.ts";
import { getJson } from "../../trees/objects.ts";
import type { Snapshot } from "../../trees/snapshot.ts";
import { runFolder } from "../referee.ts";
import { type Reading, readWorkspace } from "../workspace.ts";
import type { Run } from "./ledger.ts";
import { frozenIn, type RunState, workFolder } from "./state.ts";

/** The user's repository at freeze. */
export type Repository = {
  /** Undefined before the first commit. */
  head?: string;
  /** Paths that may differ between that commit and the base. */
  uncommitted: string[];
  /** Where git keeps what it runs: its own folders, hooks and included configuration. */
  machinery: string[];
};

/** All that a freeze found out about this machine and this workspace. */
export type Setting = Host &
  Reading & {
    sandbox: SandboxChoice;
    repository?: Repository;
    /** Paths that no tree can hold, such as sockets, and that were there already. */
    skipped: string[];
    /** Untracked files that hold a secret or are very large. They are among `ignored` too. */
    withheld?: string[];
    /** Globs of the uncommitted files that the owner asked for, whatever they hold. */
    include?: string[];
    /** How long the freeze's own judgings took. */
    calibrationMs: number;
  };

export type FrozenRun = Frozen<Contract> & { host: Setting; digest: Digest };

// What a run's folder holds.
export const DEPENDENCIES = "dependencies";
export const WORKTREE = "worktree";

export function contractOf({ referee, state }: Run): Promise<Contract> {
  return getJson(referee.store.objects, frozenIn(state).contract);
}

export async function frozenOf(run: Run): Promise<FrozenRun> {
  const { referee, state } = run;
  const contract = await contractOf(run);
  const host = await getJson<Setting>(referee.store.objects, frozenIn(state).setting);
  // The state folder may have moved since the freeze.
  host.dependencies.layer = join(runFolder(referee, state.id), DEPENDENCIES);
  if (!host.secrets.includes(referee.home)) host.secrets.push(referee.home);
  referee.redactor.addWorkspace(host.workspace, host.ignored);
  noteLiterals(host.checks, referee.redactor);
  const { registry } = host;
  host.registry = {
    files: registry.files,
    // Read only by a judging that installs, so that no other needs them set.
    get env() {
      return valuesOf(registry, "The install");
    },
  };
  return {
    contract,
    digest: frozenIn(state).contract,
    host,
    resources: judgeResources(referee, host.sandbox, state.budget),
    signal: referee.signal,
  };
}

export function snapshotOf(
  { referee, state }: Run,
  { contract, host }: FrozenRun,
  ...alsoTracked: Digest[]
): Promise<Snapshot> {
  const index = { path: statIndexPath(referee.home, workFolder(state)), owner: state.id };
  return readWorkspace(
    { ...host, workspace: workFolder(state) },
    referee.trees,
    [contract.base, ...alsoTracked],
    index,
  );
}

/** Notes the workspace as the agent has left it. A way out is never held up by a workspace that cannot be read. */
export async function seeWork(run: Run): Promise<RunState> {
  if (!run.state.frozen) return run.state;
  const seen = await snapshotOf(run, await frozenOf(run)).catch(() => undefined);
  return run.record(({ lastWork }) => (seen && seen.tree !== lastWork ? [{ type: "work_seen", work: seen.tree }] : []));
}
