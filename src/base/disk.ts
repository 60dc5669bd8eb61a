// Looks at paths that an agent named, which may be too long, hold a NUL or lead to a pipe. Nothing here throws or waits.
import {
  accessSync,
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt } from "./errors.ts";

const MAX_PATH_LENGTH = 4096;
const MAX_LINKS = 4;

export const entryAt = (path: string): Stats | undefined => attempt(() => lstatSync(path, { throwIfNoEntry: false }));
export const targetAt = (path: string): Stats | undefined => attempt(() => statSync(path, { throwIfNoEntry: false }));
export const linkAt = (path: string): string | undefined => attempt(() => readlinkSync(path));
export const isWritable = (path: string): boolean => attempt(() => accessSync(path, constants.W_OK) ?? true) ?? false;
export const entriesIn = (path: string): Dirent[] => attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];

/** Undefined for anything but a plain file, or a link to one, of at most `maxBytes`. */
export function bytesAt(path: string, maxBytes: number): Buffer | undefined {
  if (!targetAt(path)?.isFile()) return undefined;
  return attempt(() => {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = fstatSync(descriptor);
      return stats.isFile() && stats.size <= maxBytes ? readFileSync(descriptor) : undefined;
    } finally {
      closeSync(descriptor);
    }
  });
}

/** Where a write to the absolute `path` would land, also through a link to a file that is not there yet. */
export function followLinks(path: string, links = 0): string {
  if (path.length > MAX_PATH_LENGTH || path === dirname(path)) return path;
  const real = entryAt(path) && attempt(() => realpathSync.native(path));
  if (real) return real;
  const place = join(followLinks(dirname(path), links), basename(path));
  const link = links < MAX_LINKS && entryAt(place)?.isSymbolicLink() ? linkAt(place) : undefined;
  return link ? followLinks(resolve(dirname(place), link), links + 1) : place;
}

/** The path with links resolved in its folders, but not in its last name. */
export function inRealFolder(path: string): string {
  return join(followLinks(dirname(path)), basename(path));
}

/**
 * All but the folders under `root`, relative to it, the shallowest first. Links are not followed.
 * `skip` is asked about each entry, a folder before its contents.
 */
export function filesUnder(
  root: string,
  most: number,
  skip?: (path: string, entry: Dirent) => boolean,
): { paths: string[]; complete: boolean } {
  const paths: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of entriesIn(`${root}/${folder}`)) {
      const path = folder + entry.name;
      if (skip?.(path, entry)) continue;
      if (paths.length >= most || folders.length > most) return { paths, complete: false };
      if (entry.isDirectory()) folders.push(`${path}/`);
      else paths.push(path);
    }
  }
  return { paths, complete: true };
}
