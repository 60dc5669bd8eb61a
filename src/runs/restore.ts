// The only place where holdto changes the user's files.
import { mkdirSync } from "node:fs";
import { InputError } from "../base/errors.ts";
import type { Digest } from "../base/hash.ts";
import { isWithin } from "../base/paths.ts";
import { listSome, oneLine } from "../base/text.ts";
import { writeChanges } from "../store/checkout.ts";
import { mergeTrees } from "../store/merge.ts";
import { EMPTY_TREE } from "../store/trees.ts";
import type { Run } from "./ledger.ts";
import { frozenOf } from "./setting.ts";
import { takeTurn } from "./settle.ts";
import { bestAttempt, findAttempt, type RunState, workFolder } from "./state.ts";
import { readWorkspace } from "./workspace.ts";

export type RestoreTarget = {
  attempt?: string;
  base?: boolean;
  undo?: boolean;
  snapshot?: string;
  worktree?: boolean;
  overwrite?: boolean;
};
export type Restoration = {
  id: string;
  workspace: string;
  restored: string;
  tree: Digest;
  snapshot: Digest;
  changed: string[];
};

export const shortSnapshot = (snapshot: Digest): string => snapshot.slice(0, 12);

function findSnapshot({ id, snapshots }: RunState, name: string): Digest {
  const found = snapshots.find((snapshot) => name.length >= 12 && snapshot.startsWith(name));
  if (found) return found;
  const known = [...new Set(snapshots)].map(shortSnapshot).join(", ");
  throw new InputError(`--snapshot ${name}: ${id} has ${known ? `these, oldest first: ${known}` : "no snapshot"}.`);
}

function treeFor(state: RunState, base: Digest, target: RestoreTarget): { tree: Digest; name: string } {
  if (target.base) return { tree: base, name: "the starting tree" };
  if (target.undo) {
    const tree = state.undoable.at(-1);
    if (!tree) throw new InputError(`${state.id} has no restore to undo.`);
    return { tree, name: "the workspace as it was before the last restore" };
  }
  if (target.snapshot !== undefined)
    return { tree: findSnapshot(state, target.snapshot), name: `snapshot ${target.snapshot}` };
  const attempt = target.attempt === undefined ? bestAttempt(state) : findAttempt(state, target.attempt);
  if (!attempt) throw new InputError(`${state.id} has no judged attempt. --base restores the starting tree.`);
  return { tree: attempt.delivered, name: `attempt ${attempt.number}` };
}

/** The checkout with the work of `tree` in it. What the owner has changed there meanwhile stays. */
async function withWork(
  { referee, state }: Run,
  now: Digest,
  base: Digest,
  tree: Digest,
  overwrite = false,
): Promise<Digest> {
  // The work that an earlier restore put there goes first.
  const earlier = state.restoredWork ?? (tree === base ? bestAttempt(state)?.delivered : undefined) ?? base;
  const without = await mergeTrees(referee, now, earlier, base);
  const merged = await mergeTrees(referee, without.tree, base, tree);
  const conflicts = tree === base ? without.conflicts : merged.conflicts;
  if (conflicts.length === 0 || overwrite) return referee.trees.apply(merged.tree, conflicts);
  const paths = oneLine(
    listSome(
      conflicts.map(({ path }) => path),
      20,
    ),
    1000,
  );
  throw new InputError(
    `Your own changes and the run's conflict in ${paths}, so nothing was changed. Use \`holdto promote ${state.id}\` and \`git merge\`, or add --overwrite to take the run's version of those files.`,
  );
}

/** Puts the best attempt's work, or another's, in the checkout. Ignored files stay as they are. */
export async function restore(run: Run, target: RestoreTarget): Promise<Restoration> {
  await using _turn = await takeTurn(run, "scorer");
  const { trees } = run.referee;
  const { id, worktree } = run.state;
  if (target.worktree && !worktree)
    throw new InputError(`${id} works in the checkout, and has no copy. Remove --worktree.`);
  const workspace = target.worktree ? workFolder(run.state) : run.state.workspace;
  const { contract, host } = await frozenOf(run);
  const { tree: wanted, name } = treeFor(run.state, contract.base, target);
  mkdirSync(workspace, { recursive: true });

  const now = await readWorkspace({ ...host, workspace }, trees, [contract.base, wanted]);
  const work = worktree && !target.worktree && !target.undo && target.snapshot === undefined ? wanted : undefined;
  // A checkout that has been deleted gets the whole tree.
  const tree =
    work && now.tree !== EMPTY_TREE ? await withWork(run, now.tree, contract.base, work, target.overwrite) : wanted;
  const changes = await trees.diff(now.tree, tree);
  const unsaved = [...now.ignored, ...now.skipped.map(({ path }) => path), ...now.repositories];
  for (const { path } of changes.filter(({ after }) => after)) {
    const blocker = unsaved.find((other) => isWithin(path, other) || isWithin(other, path));
    if (blocker)
      throw new InputError(
        `${blocker} is in the way of ${path}, and no snapshot can hold it. Move it, then restore again.`,
      );
  }
  // Recorded first: if this process dies while writing, --undo still finds the snapshot.
  if (changes.length > 0 || target.undo)
    await run.record(() => [
      { type: "restored", before: now.tree, to: tree, isUndo: target.undo, work, inCopy: target.worktree },
    ]);
  await writeChanges(workspace, changes, trees);
  return { id, workspace, restored: name, tree, snapshot: now.tree, changed: changes.map(({ path }) => path) };
}
