import { existsSync } from "node:fs";
import { join } from "node:path";
import { Cleanup } from "../base/concurrency.ts";
import { spareFolder } from "../base/folders.ts";
import { assertFreeSpace } from "../base/free-space.ts";
import type { Digest } from "../base/hash.ts";
import { isWithin } from "../base/paths.ts";
import { type Check, decidesBeside, ownTrees } from "../contract/contract.ts";
import { standingIn } from "../contract/scope.ts";
import { valuesOf } from "../contract/variables.ts";
import type { Layer } from "../sandbox/sandbox.ts";
import { assertResolved } from "../store/redaction.ts";
import { writeTree } from "../trees/checkout.ts";
import { EMPTY_TREE } from "../trees/trees.ts";
import { baseCheckout, layersOf, plainCheckout } from "./checkouts.ts";
import type { Host, Lab, Terms } from "./lab.ts";
import { assertUnchanged } from "./outside-data.ts";
import { DEFAULT_TIMEOUT_SECONDS, endingOf, type Grants, type Ground, grantsOf, type Site, siteOn } from "./site.ts";

export type Setback = { reason: string; output: string; code: number | null };

export interface CheckSite extends Site {
  /** For a probe: the starting tree with the check's own files, and nothing of the candidate's. */
  trusted(): Promise<Site>;
  /** The same check's site on the starting tree. */
  starting(): Promise<Site>;
}

/** One tree, installed and built, ready for its checks. */
export interface Stage extends AsyncDisposable {
  /** Set when the tree did not install or build. */
  setback?: Setback;
  siteFor(check: Check, grants?: Grants): Promise<CheckSite>;
}

export type Frozen<C extends Terms = Terms> = { lab: Lab; contract: C; host: Host; signal?: AbortSignal };

export function groundOf({ lab, contract, host, signal }: Frozen): Ground {
  const isFrozen = (path: string): boolean =>
    !isWithin("..", path) && !["open", "free"].includes(standingIn(contract.scope)(path));
  return { lab, host, folder: contract.folder, sources: [contract.base], isFrozen, signal };
}

export function grantsFor({ contract, host }: Frozen, check: Check): Grants {
  const index = contract.checks.findIndex(({ name }) => name === check.name);
  const { mounts, ...variables } = host.checks[index] ?? { env: {}, mounts: [] };
  return grantsOf(check, { env: valuesOf(variables, `The check "${check.name}"`), mounts });
}

/** Throws a Fault unless this process has every variable and secret that the checks need. */
export function assertVariablesSet(frozen: Frozen): void {
  const { goal, conventions, ...deciding } = frozen.contract;
  assertResolved([deciding, frozen.host.checks, frozen.host.toolchains]);
  for (const check of deciding.checks) grantsFor(frozen, check);
}

/** The build serves every check, so it gets what the visible ones get. What a hidden one gets is hidden. */
export function buildGrants(frozen: Frozen): Grants {
  const all = frozen.contract.checks.filter(({ hidden }) => !hidden).map((check) => grantsFor(frozen, check));
  return {
    env: Object.assign({}, ...all.map(({ env }) => env)),
    mounts: [...new Set(all.flatMap(({ mounts }) => mounts))],
    network: all.some(({ network }) => network),
  };
}

export async function stage(frozen: Frozen, subject: Digest): Promise<Stage> {
  const { lab, contract, host } = frozen;
  assertFreeSpace(lab.scratch);
  assertVariablesSet(frozen);
  const isCompiled = Object.keys(host.toolchains.projects ?? {}).length > 0;
  // Before the changes are written, because Cargo takes a file that is older than its cache for one that it has seen.
  const warm = isCompiled ? await (await import("./runners/compilers/build-cache.ts")).warmCache(frozen) : undefined;
  const ground = { ...groundOf(frozen), compilerMounts: warm?.mounts };
  await using staging = new Cleanup();
  const folder = staging.use(spareFolder(lab.scratch)).path;
  const changes = staging.use(spareFolder(lab.scratch)).path;
  let layers = await layersOf(lab, contract.base, subject, changes, host.noRepository);
  // On top, so that nothing in the tree can stand in for a dependency.
  const dependencies = host.dependencies.paths.length > 0 ? [host.dependencies.layer] : [];
  layers.push(...dependencies);
  if (warm) layers.push(...warm.layers);

  let setback: Setback | undefined;
  if (contract.install) {
    const { install } = await import("./install.ts");
    ({ layers, setback } = await install(frozen, subject, layers, staging));
  }
  if (contract.build && !setback) {
    const room = staging.use(await siteOn(ground, layers, buildGrants(frozen)).open([], true));
    const timeoutSeconds = Math.max(
      DEFAULT_TIMEOUT_SECONDS,
      ...contract.checks.map((check) => check.timeoutSeconds ?? 0),
    );
    const exit = await room.run(contract.build, { timeoutSeconds });
    layers = room.layers();
    if (exit.code !== 0) {
      const reason = `the build (\`${contract.build}\`) ${endingOf(exit, timeoutSeconds)}`;
      setback = { reason, output: exit.stdout, code: exit.code };
    }
  }

  const cleanup = staging.move();

  async function checkoutOf(tree: Digest): Promise<string> {
    if (!host.toolchains.projects?.cargo) return plainCheckout(lab, tree);
    // A cached checkout could be older than what Cargo has built, and be passed over.
    if (!existsSync(join(folder, tree))) await writeTree(join(folder, tree), tree, lab.trees);
    return join(folder, tree);
  }

  async function siteWith(under: Layer[], trees: Digest[], grants: Grants): Promise<Site> {
    const all = [...under];
    for (const tree of trees) if (tree !== EMPTY_TREE) all.push(await checkoutOf(tree));
    return siteOn({ ...ground, sources: [contract.base, ...trees] }, all, grants);
  }

  let starting: Promise<Stage> | undefined;
  return {
    setback,
    async siteFor(check, grants = grantsFor(frozen, check)) {
      for (const mount of host.checks[contract.checks.findIndex(({ name }) => name === check.name)]?.mounts ?? []) {
        await assertUnchanged(mount);
      }
      const isProbed = check.kind === "probe" && check.hidden;
      const own = decidesBeside(check) ? ownTrees(contract, check) : [];
      return {
        ...(await siteWith(layers, own, isProbed ? { ...grants, mounts: [] } : grants)),
        trusted: async () =>
          siteWith([await baseCheckout(lab, contract.base), ...dependencies], ownTrees(contract, check), grants),
        async starting() {
          starting ??= stage(frozen, contract.base).then((ready) => cleanup.use(ready));
          return (await starting).siteFor(check);
        },
      };
    },
    [Symbol.asyncDispose]: () => cleanup[Symbol.asyncDispose](),
  };
}
