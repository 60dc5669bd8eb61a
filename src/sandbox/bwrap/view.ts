import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { ifPresent } from "../../base/errors.ts";
import { isFolder, isWithin, realPath } from "../../base/paths.ts";
import type { Spec } from "../sandbox.ts";

/** Bubblewrap options that put something at `target`. `mirrors` says that it is the host's own path. */
export type Placement = { target: string; options: string[]; mirrors: boolean };

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/sys", "/nix/store"];
const SOCKET_FOLDERS = ["/run", "/tmp", "/var/tmp"];
/** Readable without any capability when holdto itself runs as root. */
const SYSTEM_SECRETS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private", "/etc/ssh"];

export function mirror(path: string, flag = "--ro-bind"): Placement {
  const link = ifPresent(() => readlinkSync(path));
  const options = link === undefined ? [flag, path, path] : ["--symlink", link, path];
  return { target: path, options, mirrors: link === undefined };
}

export function emptyFolder(target: string): Placement {
  return { target, options: ["--tmpfs", target], mirrors: false };
}

function gpuDevices(): Placement[] {
  return readdirSync("/dev")
    .filter((name) => /^(nvidia|dri$|kfd$|dxg$)/.test(name))
    .map((name) => mirror(`/dev/${name}`, "--dev-bind"));
}

/** What an instance has besides its mounts. */
export function viewPlacements(spec: Spec): Placement[] {
  const resolver = realPath("/etc/resolv.conf");
  const own = ["/dev", "/proc", ...SOCKET_FOLDERS];
  // Each top-level folder apart, so that the root stays ours and a mount can go where the host has nothing.
  const host = spec.view === "host" ? readdirSync("/").map((name) => `/${name}`) : SYSTEM;
  return [
    ...host.filter((path) => !own.includes(path) && existsSync(path)).map((path) => mirror(path)),
    { target: "/dev", options: ["--dev", "/dev"], mirrors: false },
    { target: "/proc", options: ["--proc", "/proc"], mirrors: false },
    ...SOCKET_FOLDERS.filter((path) => realPath(path) === path && isFolder(path)).map(emptyFolder),
    ...(spec.network === "host" && !isWithin("/etc", resolver) && existsSync(resolver) ? [mirror(resolver)] : []),
    ...(spec.gpu ? gpuDevices() : []),
  ];
}

/** A read-only mount does not stop a connection, so each socket that something listens on is masked. */
function listeningSockets(): string[] {
  const table = ifPresent(() => readFileSync("/proc/net/unix", "utf8")) ?? "";
  const paths = new Set(Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), (match) => match[1] as string));
  return [...paths].filter((path) => ifPresent(() => lstatSync(path).isSocket()));
}

/** Masks for the paths to hide that the other placements would show. */
export function maskPlacements(spec: Spec, placements: Placement[]): Placement[] {
  const secrets = process.getuid?.() === 0 && spec.view === "system" ? SYSTEM_SECRETS : [];
  const shown = [...new Set([...(spec.hide ?? []), ...secrets, ...listeningSockets()].map(realPath))].filter((path) => {
    const nearest = placements.findLast(({ target }) => isWithin(target, path));
    return nearest?.mirrors && existsSync(path);
  });
  return shown
    .filter((path) => !shown.some((outer) => outer !== path && isWithin(outer, path)))
    .map((path) =>
      isFolder(path) ? emptyFolder(path) : { target: path, options: ["--ro-bind", "/dev/null", path], mirrors: false },
    );
}

/** Outer targets first; among equals, the later placement wins. */
export function inMountOrder(placements: Placement[]): Placement[] {
  const byTarget = new Map(placements.map((placement) => [placement.target, placement]));
  return [...byTarget.values()].sort((a, b) => a.target.split("/").length - b.target.split("/").length);
}
