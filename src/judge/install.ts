import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Cleanup } from "../base/concurrency.ts";
import { copyAll, tempFolder } from "../base/folders.ts";
import type { Digest } from "../base/hash.ts";
import { isManifest } from "../contract/manifests.ts";
import { DEPENDENCY_PATTERNS } from "../contract/protected.ts";
import { patternMatcher } from "../contract/scope.ts";
import type { Layer } from "../sandbox/sandbox.ts";
import { runnerPaths } from "./runner-paths.ts";
import { DEFAULT_TIMEOUT_SECONDS, endingOf, siteOn } from "./site.ts";
import { type Frozen, groundOf, type Setback } from "./stage.ts";

const SCRIPTS_OFF = {
  npm_config_ignore_scripts: "true",
  pnpm_config_ignore_scripts: "true",
  YARN_IGNORE_SCRIPTS: "true",
  YARN_ENABLE_SCRIPTS: "false",
  PIP_ONLY_BINARY: ":all:",
  UV_NO_BUILD: "true",
};

/** Runs the contract's `install` if the agent changed a list of dependencies, then puts the frozen runner back. */
export async function install(
  frozen: Frozen,
  subject: Digest,
  layers: Layer[],
  cleanup: Cleanup,
): Promise<{ layers: Layer[]; setback?: Setback }> {
  const { lab, contract, host } = frozen;
  const isList = patternMatcher(DEPENDENCY_PATTERNS);
  const changes = await lab.trees.diff(contract.base, subject);
  if (!contract.install || !changes.some(({ path }) => isManifest(path) || isList(path))) return { layers };

  const grants = { env: { ...host.registry.env, ...SCRIPTS_OFF }, mounts: host.registry.files, network: true };
  const room = cleanup.use(await siteOn(groundOf(frozen), layers, grants).open([], true));
  const exit = await room.run(contract.install, { timeoutSeconds: DEFAULT_TIMEOUT_SECONDS });
  if (exit.code !== 0) {
    const reason = `the install (\`${contract.install}\`) ${endingOf(exit, DEFAULT_TIMEOUT_SECONDS)}`;
    return { layers, setback: { reason, output: exit.stdout, code: exit.code } };
  }

  const pinned = runnerPaths(host.dependencies);
  const pins = cleanup.use(tempFolder(lab.scratch)).path;
  for (const path of pinned) {
    mkdirSync(dirname(join(pins, path)), { recursive: true });
    await copyAll(join(host.dependencies.layer, path), join(pins, path));
  }
  return { layers: [...room.layers(), { remove: pinned }, pins] };
}
