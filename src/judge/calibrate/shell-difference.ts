// A check that fails only because the sandbox lacks something would refuse honest work all night.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, relative } from "node:path";
import { isWithin } from "../../base/paths.ts";
import { listSome, plain, shellQuote } from "../../base/text.ts";
import { asMounted } from "../../sandbox/places.ts";
import type { Observation } from "../checks/kind.ts";
import { kindOf } from "../checks/kinds.ts";
import type { Grants } from "../site.ts";
import { type Frozen, grantsFor, type Stage } from "../stage.ts";
import type { Calibrated } from "./baseline.ts";

export type Surroundings = {
  /** Ignored paths that the workspace has and the judged tree does not. */
  ignored: string[];
  /** Which of these paths git would ignore, whether they exist or not. */
  whichIgnored(paths: string[]): Promise<string[]>;
  /** The project's own command for building, if it has one. */
  buildCommand?: string;
};

/** What the user's shell has and the judge's sandbox lacks. */
type Extra = { variable: string } | { ignored: string } | "network" | "host files";

const OWN_VARIABLES = /^(PATH|HOME|TMPDIR|PWD|OLDPWD|SHLVL|_|HOLDTO_.*|NODE_TEST_CONTEXT|npm_(?!config_).*)$/;
const BUILT = /(^|\/)(dist|build|lib|out|output|target|esm|cjs|generated|gen|\.next)(\/|$)|\.(js|so|o|wasm)$/;
const MISSING_FILE = /cannot find|can't open|no such file|ENOENT|failed to (resolve|load)|does not exist/i;

/** A smallest part of `items` with which `works` holds, given that it does with all of them. */
async function minimal<T>(items: T[], works: (some: T[]) => Promise<boolean>, given: T[] = []): Promise<T[]> {
  if (items.length <= 1) return items;
  const [left, right] = [items.slice(0, items.length >> 1), items.slice(items.length >> 1)];
  if (await works([...given, ...left])) return minimal(left, works, given);
  const fromRight = await minimal(right, works, [...given, ...left]);
  if (await works([...given, ...fromRight])) return fromRight;
  return [...(await minimal(left, works, [...given, ...fromRight])), ...fromRight];
}

function failureText({ items, output }: Observation): string {
  return plain([...Array.from(items.values(), ({ message }) => message ?? ""), output].join("\n"));
}

/** The paths in lines that complain of a missing file, from the root of the host. */
function pathsMissed(seen: Observation, workspace: string, folder: string): string[] {
  const lines = failureText(seen)
    .split("\n")
    .filter((line) => MISSING_FILE.test(line));
  const quoted = lines.flatMap((line) =>
    Array.from(line.matchAll(/['"`]([^'"`\s][^'"`]*)['"`]/g), (match) => match[1] as string),
  );
  return [
    ...new Set(
      quoted
        .filter((path) => /[./]/.test(path))
        .map((path) => posix.resolve(workspace, folder, asMounted(path.replace("file://", ""), workspace))),
    ),
  ];
}

function mendForIgnored(path: string, { buildCommand }: Surroundings): string {
  if (!BUILT.test(path))
    return `${path} is ignored by git. Add dependencies: [${path}] (--dependency ${shellQuote(path)}) to freeze a copy.`;
  const build = buildCommand ?? "COMMAND";
  return `${path} is ignored by git, and looks built. Add build: ${build} (--build ${shellQuote(build)}) to build it from the agent's work.`;
}

/** The mend, when a check fails for want of build output that no change by the agent could supply. */
export async function missingBuild(
  { contract, host }: Frozen,
  { seen }: Calibrated,
  around: Surroundings,
): Promise<string | undefined> {
  if (contract.build) return undefined;
  const inTree = pathsMissed(seen, host.workspace, contract.folder).map((path) => relative(host.workspace, path));
  // A relative import is relative to a file that we do not know, so its ".." are dropped.
  const candidates = inTree
    .map((path) => path.replace(/^(\.\.\/)+/, ""))
    .filter((path) => BUILT.test(path) && !path.includes("node_modules"));
  const [path] = await around.whichIgnored(candidates);
  return path && `needs a file that is not in the judged tree: ${mendForIgnored(path, around)}`;
}

/** Runs the check as the user's shell would, and finds the least that the sandbox would need to do as well. */
export async function shellDifference(
  frozen: Frozen,
  staged: Stage,
  calibrated: Calibrated,
  around: Surroundings,
): Promise<string | undefined> {
  const { check, baseline, seen, restFails } = calibrated;
  const { contract, host } = frozen;
  const own = grantsFor(frozen, check);
  const shell: Record<string, string | undefined> = { CI: "", ...process.env };
  const variables = Object.keys(shell).filter((name) => !OWN_VARIABLES.test(name) && !(name in own.env));
  const ignored = around.ignored.filter((path) => !contract.build || !BUILT.test(path));
  const outside = pathsMissed(seen, host.workspace, contract.folder).find(
    (path) =>
      ![host.workspace, ...host.secrets].some((own) => isWithin(own, path) || isWithin(path, own)) && existsSync(path),
  );
  const everything: Extra[] = [
    "network",
    "host files",
    ...ignored.map((path) => ({ ignored: path })),
    ...variables.map((variable) => ({ variable })),
  ];

  async function observeWith(extras: Extra[]): Promise<Observation> {
    const grants: Grants = { ...own, env: { ...own.env }, mounts: [...own.mounts] };
    for (const extra of extras) {
      if (extra === "network") grants.network = true;
      else if (extra === "host files") {
        Object.assign(grants, { view: "host", env: { ...grants.env, HOME: homedir() } });
        // The host's view has an empty /tmp.
        if (outside) grants.mounts.push(outside);
      } else if ("variable" in extra) grants.env[extra.variable] = shell[extra.variable] ?? "";
      else grants.borrowed = [...(grants.borrowed ?? []), join(host.workspace, extra.ignored)];
    }
    return await kindOf(check).observe(check, await staged.siteFor(check, grants), baseline.keepGoing || restFails);
  }

  const excused = new Set(baseline.excused);
  const roll = new Map(baseline.roll);
  const inShell = await observeWith(everything);
  // A name that is on no roll may simply be one that changes from run to run, unless its file failed to load here.
  const better = [...inShell.items]
    .filter(([id, { status }]) => status === "pass" && !excused.has(id) && (roll.get(id) === "fail" || roll.size === 0))
    .map(([id]) => id);
  const restIsBetter = restFails && inShell.code === 0;
  if (better.length === 0 && !restIsBetter) return undefined;
  const works = async (extras: Extra[]): Promise<boolean> => {
    const { items, code } = await observeWith(extras);
    return better.every((id) => items.get(id)?.status === "pass") && (!restIsBetter || code === 0);
  };
  if ((await works([])) || !(await works(everything))) return undefined;

  const mends = (await minimal(everything, works)).map((extra) => {
    if (extra === "network")
      return "It needs the network, or a service on this machine. Add network: true (--network).";
    if (extra === "host files") {
      return `It reads files outside the project. Add mounts: [${outside ?? "PATH"}] (--mount ${shellQuote(outside ?? "PATH")}).`;
    }
    if ("ignored" in extra) return mendForIgnored(extra.ignored, around);
    if (!(extra.variable in process.env))
      return 'It behaves differently under CI=true. Add env: { CI: "" } (--env CI=).';
    return `It needs the variable ${extra.variable}. Add env: [${extra.variable}] (--env ${extra.variable}).`;
  });
  const headline = `behaves differently in the sandbox. This passes in your shell and fails there: ${listSome(better) || "a step of the command besides its tests"}`;
  return [headline, ...mends.map((mend) => `  ${mend}`), "  To go on regardless, use --no-compare."].join("\n");
}
