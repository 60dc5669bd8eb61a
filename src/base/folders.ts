import { execFile } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Fault, ifPresent, messageOf } from "./errors.ts";
import { isAlive, ownTag } from "./processes.ts";

export type TempFolder = Disposable & { path: string };

/** A private folder under `root`, named after this process so that `sweepTempFolders` can tell when it is orphaned. */
export function tempFolder(root: string): TempFolder {
  mkdirSync(root, { recursive: true, mode: 0o700 });
  const path = mkdtempSync(join(root, `holdto-${ownTag()}-`));
  return { path, [Symbol.dispose]: () => removeAll(path) };
}

/** Removes what killed holdto processes of this user left under `root`. */
export function sweepTempFolders(root: string): void {
  for (const name of ifPresent(() => readdirSync(root)) ?? []) {
    const tag = /^holdto-(\d+\.\d+)-/.exec(name)?.[1];
    const path = join(root, name);
    if (tag && !isAlive(tag) && ifPresent(() => lstatSync(path).uid) === process.getuid?.()) removeAll(path);
  }
}

/** Like `rm -rf`, also through folders that their writer made read-only. */
export function removeAll(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    unlock(path);
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

function unlock(path: string): void {
  if (!ifPresent(() => lstatSync(path).isDirectory())) return;
  chmodSync(path, 0o700);
  for (const name of readdirSync(path)) unlock(join(path, name));
}

/** Copies a file or folder to a path that does not exist yet, keeping links, modes and times. */
export async function copyAll(source: string, target: string): Promise<void> {
  const flags = process.platform === "linux" ? ["-RP", "--preserve=mode,timestamps", "--reflink=auto"] : ["-RPp"];
  try {
    await promisify(execFile)("/bin/cp", [...flags, "--", source, target]);
  } catch (error) {
    throw new Fault(`Could not copy ${source}: ${messageOf(error).trim().split("\n").at(-1)}`);
  }
}
