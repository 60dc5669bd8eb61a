// Reads what an agent has left in a workspace. Nothing that it leaves there may become a failure of ours.
import { join } from "node:path";
import { CLIENT_SETTINGS } from "../../../agents/sandbox/covers.ts";
import { codeOf, isDiskFull } from "../../../base/errors.ts";
import { removeAll } from "../../../base/folders.ts";
import type { Digest } from "../../../base/hash.ts";
import { isRealFolder } from "../../../base/paths.ts";
import { patternMatcher } from "../../../contract/scope.ts";
import type { Pack } from "../../../packs/pack.ts";
import { isCache, isInstalled } from "../../../trees/installed.ts";
import { snapshot } from "../../../trees/snapshot.ts";
import type { Work } from "../../trials/rollout.ts";
import type { Harness } from "../harness.ts";
import { type PassOver, type Start, scrub } from "./scrub.ts";

const isSettings = patternMatcher(CLIENT_SETTINGS);

/** `folder` held the tree `before` at `sinceMs`. On a full disk, it loses what is no part of the work. */
export async function collect(
  { trees, redactor }: Harness,
  pack: Pack,
  folder: string,
  before: Digest,
  sinceMs: number,
): Promise<Work> {
  if (!isRealFolder(folder)) return { forfeit: "it removed its workspace" };
  const isNoWork: PassOver = (path, name, isFolder) =>
    pack.dependencies.paths.includes(path) || isCache(name) || isInstalled(folder, path, name, isFolder);
  // Settings that one session wrote must not steer the next.
  const passOver: PassOver = (path, name, isFolder) =>
    isNoWork(path, name, isFolder) || isSettings(isFolder ? `${path}/` : path);
  const entryAt: Start["entryAt"] = (path) => trees.find(before, path);
  const passedOver: string[] = [];
  try {
    const forfeit = await scrub(folder, { sinceMs, entryAt }, redactor.known(), isNoWork, passedOver);
    if (forfeit) return { forfeit };
  } catch (error) {
    if (!["EACCES", "EPERM"].includes(codeOf(error) ?? "")) throw error;
    return { forfeit: "it left a key in a folder that it had locked" };
  }
  const isTracked = async (path: string): Promise<boolean> => (await entryAt(path)) !== undefined;
  const store = async (): Promise<Work> => ({
    tree: (await snapshot(folder, trees, { excludes: "", passOver, isTracked })).tree,
  });
  return store().catch(async (error: unknown) => {
    if (!isDiskFull(error)) throw error;
    for (const path of passedOver) removeAll(join(folder, path));
    return store();
  });
}
