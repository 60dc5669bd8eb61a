// The only place where holdto changes the user's files.
import { mkdirSync } from "node:fs";
import { InputError } from "../base/errors.ts";
import type { Digest } from "../base/hash.ts";
import { isWithin } from "../base/paths.ts";
import { writeChanges } from "../store/checkout.ts";
import type { Run } from "./ledger.ts";
import { frozenOf, snapshotOf } from "./setting.ts";
import { takeTurn } from "./settle.ts";
import { bestAttempt, findAttempt, type RunState, workFolder } from "./state.ts";

export type RestoreTarget = { attempt?: string; base?: boolean; undo?: boolean; snapshot?: string };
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

/** Makes the workspace the best attempt's judged tree, or another. Ignored files stay as they are. */
export async function restore(run: Run, target: RestoreTarget): Promise<Restoration> {
  await using _turn = await takeTurn(run, "scorer");
  const { trees } = run.referee;
  const { id } = run.state;
  const workspace = workFolder(run.state);
  const frozen = await frozenOf(run);
  const { tree, name } = treeFor(run.state, frozen.contract.base, target);
  mkdirSync(workspace, { recursive: true });
  const now = await snapshotOf(run, frozen, tree);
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
    await run.record(() => [{ type: "restored", before: now.tree, to: tree, isUndo: target.undo }]);
  await writeChanges(workspace, changes, trees);
  return { id, workspace, restored: name, tree, snapshot: now.tree, changed: changes.map(({ path }) => path) };
}
