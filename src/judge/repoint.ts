// A tree at another path than its workspace must not lead back there, or its checks would load the agent's live files.
import { chmodSync, lstatSync, readdirSync, readlinkSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { bytesAt, followLinks } from "../base/disk.ts";
import { Fault, messageOf } from "../base/errors.ts";
import { isPlainPath } from "../base/folders.ts";
import { isRealFolder, isWithin, parentsOf } from "../base/paths.ts";
import { escapeRegExp, shellQuote } from "../base/text.ts";

/** What installers write absolute paths into: launchers, a virtualenv's own files, and editable installs. */
const HOLDS_PATHS = /(^|\/)node_modules\/\.bin\/[^/]+$|\/site-packages\/[^/]*(\.pth|\.egg-link|editable[^/]*\.py)$/;
const MAX_BYTES = 2 ** 20;

/** `from` are the places that the tree has been at, the workspace first. */
export type Move = { from: string[]; to: string };

/** Where an absolute path leads after the move, also if it reaches the old place through a link. */
function moved(path: string, { from, to }: Move): string | undefined {
  for (const start of [...parentsOf(path).slice(1), path]) {
    const real = from.includes(start) ? start : followLinks(start);
    const root = isWithin(to, real) ? undefined : from.find((each) => isWithin(each, real));
    if (root) return join(to, relative(root, real)) + path.slice(start.length);
  }
  return undefined;
}

export function repointText(text: string, move: Move): string {
  // An old place may have spaces in it, so each is looked for whole.
  const known = move.from.map(escapeRegExp).join("|");
  const paths = new RegExp(`(?<![\\w./~-])(?:(?:${known})(?![^/\\s'":;,])|/(?!/)[\\w.@+/-]{1,1000})`, "g");
  return text.replace(paths, (path) => moved(path, move) ?? path);
}

function repointLink(path: string, move: Move): void {
  const link = join(move.to, path);
  const target = readlinkSync(link);
  if (!isAbsolute(target) && !isWithin("..", join(dirname(path), target))) return;
  // One that climbs out of the tree does so from the workspace.
  const meant = resolve(move.from[0] as string, dirname(path), target);
  const now = moved(meant, move) ?? (isAbsolute(target) ? target : meant);
  if (now === target) return;
  unlinkSync(link);
  symlinkSync(now, link);
}

function repointFile(file: string, move: Move): void {
  const text = bytesAt(file, MAX_BYTES)?.toString();
  if (text === undefined || /[\0\uFFFD]/.test(text)) return;
  let now = repointText(text, move);
  if (now === text) return;
  if (now.startsWith(`#!${move.to}/`) && !isPlainPath(move.to))
    now = `#!/usr/bin/env -S ${shellQuote(move.to)}${now.slice(`#!${move.to}`.length)}`;
  const { mode } = lstatSync(file);
  unlinkSync(file);
  writeFileSync(file, now);
  chmodSync(file, mode);
}

function repointFolder(folder: string, move: Move, isVirtualenvBin = false): void {
  const entries = readdirSync(join(move.to, folder), { withFileTypes: true });
  const isVirtualenv = entries.some(({ name }) => name === "pyvenv.cfg");
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) repointFolder(path, move, isVirtualenv && entry.name === "bin");
    else if (entry.isSymbolicLink()) repointLink(path, move);
    else if (isVirtualenvBin || entry.name === "pyvenv.cfg" || HOLDS_PATHS.test(path))
      repointFile(join(move.to, path), move);
  }
}

/** Makes the links and the installed packages in a copy lead to that copy. No link is followed. */
export function repoint(move: Move, folders = [""]): void {
  try {
    for (const folder of folders) if (isRealFolder(join(move.to, folder))) repointFolder(folder, move);
  } catch (error) {
    throw new Fault(`Could not make the links in a copy of ${move.from[0]} lead to that copy: ${messageOf(error)}`);
  }
}
