import { mkdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Cleanup } from "../base/concurrency.ts";
import { Fault } from "../base/errors.ts";
import { copyAll, removeAll, tempFolder } from "../base/folders.ts";
import type { Digest } from "../base/hash.ts";
import { isManifest } from "../contract/manifests.ts";
import { DEPENDENCY_PATTERNS } from "../contract/protected.ts";
import { patternMatcher } from "../contract/scope.ts";
import type { Layer } from "../sandbox/sandbox.ts";
import { baseCheckout } from "./checkouts.ts";
import { contextOn, DEFAULT_TIMEOUT_SECONDS, endingOf, HOLDTO_MOUNTS, runLine, type TreeContext } from "./context.ts";
import { basisOf, type Frozen } from "./frozen.ts";
import { runnerPaths } from "./runner-paths.ts";

/** Why a tree did not install or build. */
export type BuildFailure = { reason: string; output: string; code: number | null };

const SCRIPTS_OFF = {
  npm_config_ignore_scripts: "true",
  pnpm_config_ignore_scripts: "true",
  YARN_IGNORE_SCRIPTS: "true",
  YARN_ENABLE_SCRIPTS: "false",
  PIP_ONLY_BINARY: ":all:",
  UV_NO_BUILD: "true",
};

async function changesLists({ resources, contract }: Frozen, subject: Digest): Promise<boolean> {
  const isList = patternMatcher(DEPENDENCY_PATTERNS);
  return (await resources.trees.diff(contract.base, subject)).some(({ path }) => isManifest(path) || isList(path));
}

function installContext(frozen: Frozen, layers: Layer[]): TreeContext {
  const { env, files } = frozen.host.registry;
  return contextOn(basisOf(frozen), layers, { env: { ...env, ...SCRIPTS_OFF }, mounts: files, network: true });
}

/**
 * For a checkout whose packages were installed from the agent's lockfile, which could name any runner: replaces each
 * node_modules among the frozen dependencies with what the base's own lists install.
 */
export async function reinstallBase(frozen: Frozen, subject: Digest): Promise<void> {
  const { resources, contract, host } = frozen;
  const { layer, paths } = host.dependencies;
  const modules = paths.filter((path) => basename(path) === "node_modules");
  if (!contract.install || modules.length === 0 || !(await changesLists(frozen, subject))) return;
  for (const path of modules) removeAll(join(layer, path));
  const out = `${HOLDTO_MOUNTS}/installed`;
  const context = installContext(frozen, [await baseCheckout(resources, contract.base)]);
  await using shell = await context.open([{ mode: "write", source: layer, target: out }], true);
  const timeoutSeconds = DEFAULT_TIMEOUT_SECONDS;
  const exit = await runLine(shell, contract.install, { timeoutSeconds });
  if (exit.code !== 0)
    throw new Fault(`On the starting tree, the install (\`${contract.install}\`) ${endingOf(exit, timeoutSeconds)}.`);
  for (const path of modules) {
    const args = [relative(contract.folder, path), join(shell.path(out), path)];
    const copy = await runLine(shell, '! test -e "$1" || cp -RPp "$1" "$2"', { args, timeoutSeconds });
    if (copy.code !== 0) throw new Fault(`Could not keep the starting tree's ${path}: ${copy.stdout.trim()}`);
  }
}

/** Runs the contract's `install` if the agent changed a list of dependencies, then puts the frozen runner back. */
export async function install(
  frozen: Frozen,
  subject: Digest,
  layers: Layer[],
  cleanup: Cleanup,
): Promise<{ layers: Layer[]; failure?: BuildFailure }> {
  const { resources, contract, host } = frozen;
  if (!contract.install || !(await changesLists(frozen, subject))) return { layers };

  const shell = cleanup.use(await installContext(frozen, layers).open([], true));
  const exit = await runLine(shell, contract.install, { timeoutSeconds: DEFAULT_TIMEOUT_SECONDS });
  if (exit.code !== 0) {
    const reason = `the install (\`${contract.install}\`) ${endingOf(exit, DEFAULT_TIMEOUT_SECONDS)}`;
    return { layers, failure: { reason, output: exit.stdout, code: exit.code } };
  }

  const pinned = runnerPaths(host.dependencies);
  const pins = cleanup.use(tempFolder(resources.scratch)).path;
  for (const path of pinned) {
    mkdirSync(dirname(join(pins, path)), { recursive: true });
    await copyAll(join(host.dependencies.layer, path), join(pins, path));
  }
  return { layers: [...shell.layers(), { remove: pinned }, pins] };
}
