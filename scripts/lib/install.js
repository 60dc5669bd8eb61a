import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

/** Runs a set-up step with its output on stderr, which leaves stdout to the command that follows. */
export function step(program, args, cwd = ROOT) {
  return spawnSync(program, args, { cwd, stdio: ["ignore", 2, 2] }).status === 0;
}

/** Installs a folder's locked packages unless that very lockfile is installed already. */
export function installPackages(folder, afterwards = () => true) {
  const wanted = createHash("sha256")
    .update(readFileSync(join(folder, "package-lock.json")))
    .digest("hex");
  const stamp = join(folder, "node_modules/.installed-lockfile");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return true;
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  if (!step("npm", ["ci", ...flags], folder) || !afterwards()) return false;
  writeFileSync(stamp, wanted);
  return true;
}

export function installAndBuild() {
  if (!installPackages(ROOT) || !step(process.execPath, ["scripts/build.js"])) process.exit(1);
}
