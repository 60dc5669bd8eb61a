// The rule folders as bytes: read once, so that what is loaded, pinned and compared later is one and the same.
import { createHash } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bytesAt, entriesIn, entryAt, followLinks, targetAt } from "../base/disk.ts";
import { byCodeUnit } from "../base/hash.ts";
import { RULE_HOMES } from "./rule-set.ts";

export type RuleFiles = {
  /** By path from the workspace. A link is taken as what it leads to, or the agent could edit that. */
  files: Map<string, { bytes: Buffer; executable: boolean }>;
  folders: string[];
  /** Installed packages, which are used where they are. */
  installed: string[];
  leftOut: { path: string; why: string }[];
};

const MAX_ENTRIES = 5000;
const MAX_MEGABYTES = 64;
const UNREADABLE = "it is not a file or folder that can be read. Fix its permissions or its link, or remove it";
const INSTALLED = ["node_modules", ".venv"];
/** Running a script may make these. */
const CACHES = ["__pycache__", ".DS_Store", ".git"];

/** The shallowest first, so that a limit falls on a rule's data before it falls on any rule. */
export function readRuleFiles(workspace: string): RuleFiles {
  const read: RuleFiles = { files: new Map(), folders: [], installed: [], leftOut: [] };
  const queue = RULE_HOMES.filter((home) => entryAt(join(workspace, home))).map((path) => ({ path, above: [""] }));
  let bytesLeft = MAX_MEGABYTES * 2 ** 20;
  for (const [index, { path, above }] of queue.entries()) {
    if (index >= MAX_ENTRIES) {
      read.leftOut.push({ path, why: `the rule folders hold more than ${MAX_ENTRIES} files. Move data elsewhere` });
      break;
    }
    const absolute = join(workspace, path);
    const stats = targetAt(absolute);
    const bytes = bytesAt(absolute, bytesLeft);
    if (bytes) {
      bytesLeft -= bytes.length;
      read.files.set(path, { bytes, executable: ((stats?.mode ?? 0) & 0o111) !== 0 });
    } else if (stats?.isDirectory()) {
      const real = followLinks(absolute);
      if (above.includes(real)) continue;
      read.folders.push(path);
      const names = entriesIn(absolute).map(({ name }) => name);
      if (names.length === 0 && !targetAt(`${absolute}/.`)) read.leftOut.push({ path, why: UNREADABLE });
      for (const name of names.sort(byCodeUnit)) {
        if (INSTALLED.includes(name)) read.installed.push(`${path}/${name}`);
        else if (!CACHES.includes(name)) queue.push({ path: `${path}/${name}`, above: [...above, real] });
      }
    } else {
      const tooLarge = stats?.isFile() && stats.size > bytesLeft;
      read.leftOut.push({
        path,
        why: tooLarge ? `the rule folders hold more than ${MAX_MEGABYTES} MB. Move data elsewhere` : UNREADABLE,
      });
    }
  }
  return read;
}

export function digestOf({ files }: RuleFiles): string {
  const hash = createHash("sha256");
  for (const [path, { bytes, executable }] of files)
    hash.update(`${path}\0${executable}\0${bytes.length}\0`).update(bytes);
  return hash.digest("hex");
}

export function writeRuleFiles({ files, folders, installed }: RuleFiles, target: string, workspace: string): void {
  for (const folder of ["", ...folders]) mkdirSync(join(target, folder), { recursive: true, mode: 0o700 });
  for (const [path, { bytes, executable }] of files) {
    writeFileSync(join(target, path), bytes, { mode: executable ? 0o700 : 0o600 });
  }
  for (const path of installed) symlinkSync(join(workspace, path), join(target, path));
}

/** Where the copy with this digest lies in a session's folder. */
export const pinnedCopy = (sessionFolder: string, digest: string): string =>
  join(sessionFolder, `rules-${digest.slice(0, 16)}`);
