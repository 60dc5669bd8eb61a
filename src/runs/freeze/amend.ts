// A new contract on the same run. The workspace holds the agent's work by now, so the starting tree stays the old one.
import { relative, resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { listSome } from "../../base/text.ts";
import type { ContractFlags } from "../../contract/flags.ts";
import { standingIn } from "../../contract/scope.ts";
import { writeChanges } from "../../trees/checkout.ts";
import type { Change } from "../../trees/trees.ts";
import type { Run } from "../state/ledger.ts";
import { type FrozenRun, frozenOf } from "../state/setting.ts";
import { takeTurn } from "../state/settle.ts";
import { frozenIn, type RunState } from "../state/state.ts";
import { readWorkspace } from "../workspace.ts";
import { recordOf } from "./freeze.ts";
import { planFor, refuseIdleWaivers, withFlags } from "./plan.ts";
import { prepare } from "./prepare.ts";

/** `take` names files, as absolute paths, whose changes the owner makes their own. */
export type Amendment = { flags: ContractFlags; take: string[]; compare: boolean };

function assertAmendable({ id, status }: RunState): void {
  if (status === "promoted" || status === "cancelled")
    throw new InputError(`${id} is ${status}, so it cannot be amended. Begin a new run.`);
}

/** The changes to frozen files. Those made since the agent last stopped are the owner's. */
async function sortChanges(
  { referee: { trees }, state }: Run,
  { contract, host }: FrozenRun,
  take: string[],
): Promise<{ owners: Change[]; agents: Change[] }> {
  const { tree } = await readWorkspace(host, trees, [contract.base]);
  const changes = await trees.diff(contract.base, tree);
  const named = take.map((path) => relative(state.workspace, path));
  const idle = named.find((name) => !changes.some(({ path }) => isWithin(name, path)));
  if (idle !== undefined) throw new InputError(`--take ${idle}: it is as it was at the freeze. Check the path.`);

  const standingOf = standingIn(contract.scope);
  const lastSeen = (state.worktree ? state.restoredWork : state.lastWork) ?? contract.base;
  const since = new Set((await trees.diff(lastSeen, tree)).map(({ path }) => path));
  const isFrozen = ({ path }: Change): boolean => !["open", "free", "outside"].includes(standingOf(path));
  const isOwners = (change: Change): boolean =>
    named.some((name) => isWithin(name, change.path)) || (isFrozen(change) && since.has(change.path));
  return { owners: changes.filter(isOwners), agents: changes.filter((each) => isFrozen(each) && !isOwners(each)) };
}

export async function amend(run: Run, { flags, take, compare }: Amendment): Promise<RunState> {
  await using _turn = await takeTurn(run, "scorer");
  const { referee } = run;
  const state = await run.refresh();
  assertAmendable(state);
  const frozen = await frozenOf(run);
  const { contract, host } = frozen;
  const { owners, agents } = await sortChanges(run, frozen, take);
  const intent = withFlags(frozenIn(state).intent, { ...flags, budget: state.budget });
  const planned = planFor(intent, referee.home, state.proposal);
  refuseIdleWaivers(planned, [
    ...contract.checks.map(({ name }) => name),
    ...(frozenIn(state).intent.flags.waive ?? []),
  ]);

  const { draft } = planned;
  const sources = [draft.file, ...draft.checks.map(({ cases }) => cases?.path)];
  const tainted = agents.find(({ path }) => sources.includes(resolve(state.workspace, path)));
  if (tainted) {
    throw new InputError(
      `The agent changed ${tainted.path}, which the contract is read from. Put it back, or read it and add --take ${tainted.path}.`,
    );
  }
  if (draft.dependencies.some((path) => !contract.dependencies.includes(path)))
    throw new InputError("The dependencies were copied at the first freeze, and cannot be added to. Begin a new run.");

  const paths = owners.map(({ path }) => path);
  const repository = host.repository && {
    ...host.repository,
    uncommitted: [...new Set([...host.repository.uncommitted, ...paths])],
  };
  const start = { base: await referee.trees.apply(contract.base, owners), setting: { ...host, repository } };
  await using prepared = await prepare(referee, planned, { sandbox: host.sandbox, compare, start });
  if (paths.length > 0) prepared.notes.push(`Your changes that were taken into the contract: ${listSome(paths, 20)}.`);
  if (agents.length > 0) {
    const left = listSome(
      agents.map(({ path }) => path),
      20,
    );
    prepared.notes.push(`Not taken, because the agent changed them: ${left}. --take PATH takes one.`);
  }
  // The owner is not shown an agent's checks here, so this approves none of them.
  const record = await recordOf(referee, prepared, contract.writtenBy);
  if (record.contract === frozenIn(state).contract)
    throw new InputError("That is the same contract. Change a test, holdto.yaml or a flag first, or --waive a check.");
  if (state.worktree) await writeChanges(state.worktree, owners, referee.trees);
  return await run.record((now) => {
    assertAmendable(now);
    return [{ type: "amended", ...record }];
  });
}
