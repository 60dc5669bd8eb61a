import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { entriesIn, entryAt } from "../../base/disk.ts";
import { ifPresent } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { isFolder, isWithin, realPath } from "../../base/paths.ts";
import type { Spec } from "../sandbox.ts";

/** What is put at `target`. `mirrors` says that it shows the host's own path. */
export type Placement = { target: string; mirrors: boolean } & (
  | { kind: "read" | "write" | "device" | "link"; source: string }
  /** An `empty` folder can be written to. What is `copied` is in place already. */
  | { kind: "empty" | "masked folder" | "masked file" | "copied" }
  /** Lowest first. With no `upper` folder, writes are lost when the command ends. */
  | { kind: "overlay"; layers: string[]; upper?: { path: string; work: string } }
);

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/sys", "/nix/store"];
const SOCKET_FOLDERS = ["/run", "/tmp", "/var/tmp"];
/** What only its owner may read, under `folder`. */
function privateUnder(folder: string): string[] {
  return entriesIn(folder).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isSymbolicLink()) return [];
    const stats = entryAt(path);
    if (!stats || (stats.size === 0 && stats.isFile())) return [];
    return (stats.mode & 0o004) === 0 ? [path] : entry.isDirectory() ? privateUnder(path) : [];
  });
}

/** Root's commands could read these without any capability. Each costs a mount, so empty ones are passed over. */
export const systemSecrets = once((): string[] =>
  process.getuid?.() === 0 ? privateUnder("/etc").filter((path) => !isFolder(path) || entriesIn(path).length > 0) : [],
);

export function mirror(target: string, kind: "read" | "device" = "read"): Placement {
  const link = ifPresent(() => (lstatSync(target).isSymbolicLink() ? readlinkSync(target) : undefined));
  return link === undefined
    ? { kind, source: target, target, mirrors: true }
    : { kind: "link", source: link, target, mirrors: false };
}

export function emptyFolder(target: string): Placement {
  return { kind: "empty", target, mirrors: false };
}

export function gpuDevices(): Placement[] {
  return readdirSync("/dev")
    .filter((name) => /^(nvidia|dri$|kfd$|dxg$)/.test(name))
    .map((name) => mirror(`/dev/${name}`, "device"));
}

/** The host's own folders in a view. Each is apart, so that the root stays ours and a mount can go where the host has nothing. */
export function hostPlacements(view: Spec["view"]): Placement[] {
  const own = ["/dev", "/proc", ...SOCKET_FOLDERS];
  const host = view === "host" ? readdirSync("/").map((name) => `/${name}`) : SYSTEM;
  return host.filter((path) => !own.includes(path) && existsSync(path)).map((path) => mirror(path));
}

/** What an instance has besides its mounts, /dev and /proc. */
export function viewPlacements(spec: Spec): Placement[] {
  if (spec.image) return SOCKET_FOLDERS.map(emptyFolder);
  const resolver = realPath("/etc/resolv.conf");
  return [
    ...hostPlacements(spec.view),
    ...SOCKET_FOLDERS.filter((path) => realPath(path) === path && isFolder(path)).map(emptyFolder),
    ...(spec.network === "host" && !isWithin("/etc", resolver) && existsSync(resolver) ? [mirror(resolver)] : []),
    ...(spec.gpu ? gpuDevices() : []),
  ];
}

/** A read-only mount does not stop a connection, so each socket that something listens on is masked. */
export function listeningSockets(): string[] {
  const table = ifPresent(() => readFileSync("/proc/net/unix", "utf8")) ?? "";
  const paths = new Set(Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), (match) => match[1] as string));
  return [...paths].filter((path) => ifPresent(() => lstatSync(path).isSocket()));
}

/** Outer targets first; among equals, the later placement wins. */
function inMountOrder(placements: Placement[]): Placement[] {
  const byTarget = new Map(placements.map((placement) => [placement.target, placement]));
  const depth = ({ target }: Placement): number => (target === "/" ? 0 : target.split("/").length);
  return [...byTarget.values()].sort((a, b) => depth(a) - depth(b));
}

/** The placements in the order of mounting, with a mask for each path to hide that they would show. */
export function withMasks({ view, hide = [] }: Pick<Spec, "view" | "hide">, given: Placement[]): Placement[] {
  const placements = inMountOrder(given);
  const secrets = view === "system" ? systemSecrets() : [];
  const present = [...hide, ...secrets, ...listeningSockets()].filter((path) => existsSync(path));
  const shown = [...new Set(present.map(realPath))].filter(
    (path) => placements.findLast(({ target }) => isWithin(target, path))?.mirrors,
  );
  const masks = shown
    .filter((path) => !shown.some((outer) => outer !== path && isWithin(outer, path)))
    .map((target): Placement => ({ kind: isFolder(target) ? "masked folder" : "masked file", target, mirrors: false }));
  return inMountOrder([...placements, ...masks]);
}
