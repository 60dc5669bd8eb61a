// From a view and its mounts to the paths that commands may read and write.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { homedir } from "../../base/context.ts";
import { entriesIn } from "../../base/disk.ts";
import { temporaryRoots } from "../../base/folders.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { hostPlacements, listeningSockets, systemSecrets } from "../layout/view.ts";
import { type Place, spotOf } from "../places.ts";
import type { Spec } from "../sandbox.ts";

/** All is readable but `denyRead`, less `allowRead`. Nothing is writable but `allowWrite`, less `denyWrite`. */
export type Policy = Record<"denyRead" | "allowRead" | "allowWrite" | "denyWrite", string[]>;

/** Whether each path is readable. The nearest one above a file decides. */
type Rules = Map<string, boolean>;

/** Where users keep files. The rest of a Mac is its system and its installed programs. */
const MAC_USER_FOLDERS = ["/Users", "/Volumes", "/private/var/folders", "/private/var/root"];

const isInside = (folder: string, path: string): boolean => folder !== path && isWithin(folder, path);
const all = (paths: string[], readable: boolean): [string, boolean][] => paths.map((path) => [path, readable]);

function viewRules({ view, network }: Spec, platform: NodeJS.Platform): [string, boolean][] {
  const temporary = all(temporaryRoots(), false);
  if (platform === "darwin")
    return [...temporary, ...all(view === "system" ? [...MAC_USER_FOLDERS, realPath(homedir())] : [], false)];
  const resolver = all(network === "host" ? [realPath("/etc/resolv.conf")] : [], true);
  if (view === "host") return [...temporary, ...resolver];
  const system = hostPlacements(view).map(({ target }) => target);
  return [["/", false], ...all(system, true), ...temporary, ...all(systemSecrets(), false), ...resolver];
}

/** Without the rules that say what one above them says already. */
function pruned(rules: Rules): Rules {
  const kept: Rules = new Map();
  for (const [path, readable] of [...rules].sort(([a], [b]) => a.length - b.length)) {
    const nearest = [...kept].findLast(([outer]) => isWithin(outer, path));
    if (readable !== (nearest?.[1] ?? true) && existsSync(path)) kept.set(path, readable);
  }
  return kept;
}

/**
 * The library does not let the nearest rule decide: a readable folder would hide the write access to one inside it
 * (on Linux), or close what is opened again below a denial inside it (on macOS). So such a folder is opened entry by entry.
 */
function openedAround(folder: string, inner: string[], denied: string[]): string[] {
  if (denied.includes(folder)) return [];
  if (!inner.some((path) => isInside(folder, path))) return [folder];
  return entriesIn(folder).flatMap(({ name }) => openedAround(join(folder, name), inner, denied));
}

export function policyFor(spec: Spec, places: Place[], platform: NodeJS.Platform): Policy {
  const covered: string[] = [];
  const mirrored: string[] = [];
  const moved: string[] = [];
  const allowWrite: string[] = [];
  const denyWrite: string[] = [];
  for (const place of places) {
    const { mount, copy } = place;
    const path = copy ? place.path : realPath(place.path);
    const source = mount.mode === "private" ? mount.layers[0] : mount.source;
    const isMirror = source === mount.target;
    if (mount.mode !== "read") allowWrite.push(path);
    (isMirror && !copy ? mirrored : moved).push(path, place.path);
    if (mount.mode === "private" && mount.large && typeof source === "string") mirrored.push(realPath(source));

    // Nothing can be laid over a part of a real folder. That part is read-only instead, so no write reaches it.
    const { outer, spot = "" } = spotOf(places, place) ?? {};
    const isOnRealFolder = outer?.mount.mode === "write" && existsSync(spot) && realPath(spot) === spot;
    if (isOnRealFolder && (mount.mode !== "write" || path !== spot)) denyWrite.push(spot);
    else if (!isMirror) covered.push(realPath(mount.target));
  }

  const sockets = listeningSockets().filter((socket) => !moved.some((path) => isWithin(path, socket)));
  const rules = pruned(
    new Map([
      ...viewRules(spec, platform),
      ...all(covered, false),
      ...all(mirrored, true),
      ...all([...(spec.hide ?? []), ...sockets].map(realPath), false),
      ...all(moved, true),
    ]),
  );
  const [readable, denyRead] = [true, false].map((side) =>
    [...rules].flatMap(([path, isReadable]) => (isReadable === side ? [path] : [])),
  ) as [string[], string[]];
  const allowRead = readable.flatMap((path) =>
    allowWrite.includes(path) ? [path] : openedAround(path, [...readable, ...allowWrite], denyRead),
  );
  return { denyRead, allowRead: [...new Set(allowRead)], allowWrite, denyWrite };
}
