import { parentsOf } from "../../base/paths.ts";
import { listSome } from "../../base/text.ts";
import type { Host } from "../../judge/lab.ts";
import { findRegistrySettings, findToolchains } from "../../judge/toolchains.ts";
import { type Snapshot, snapshot } from "../../store/snapshot.ts";
import type { Referee } from "../referee.ts";
import type { GitFacts } from "../repository.ts";
import { passOverIn } from "../workspace.ts";
import { copyDependencies, dependencyPaths, linkedPackages } from "./dependencies.ts";

export type SurveyOptions = Pick<Host, "workspace" | "secrets" | "checks"> & {
  git: GitFacts | undefined;
  dependencies: string[];
  install?: string;
  /** Where the copy of the dependencies goes. */
  layer: string;
};

export function readBase(
  { trees, tell }: Referee,
  { workspace, git, dependencies }: Pick<SurveyOptions, "workspace" | "git" | "dependencies">,
): Promise<Snapshot> {
  tell({ type: "doing", text: "Reading the workspace" });
  const tracked = new Set([...(git?.tracked ?? [])].flatMap((path) => [path, ...parentsOf(path)]));
  return snapshot(workspace, trees, {
    excludes: git?.excludes ?? "",
    passOver: passOverIn({ workspace, ignored: dependencies }),
    isTracked: (path) => tracked.has(path),
  });
}

/** Reads the workspace as it is now, copies its dependencies, and finds the tools that its checks will use. */
export async function survey(referee: Referee, options: SurveyOptions): Promise<{ base: Snapshot; host: Host }> {
  const { workspace, secrets, checks, layer } = options;
  const base = await readBase(referee, options);
  const paths = dependencyPaths(workspace, base.ignored, options.dependencies);
  if (paths.length > 0) referee.tell({ type: "doing", text: `Copying ${listSome(paths)}` });
  await copyDependencies(workspace, paths, layer);
  const toolchains = findToolchains(workspace, paths, secrets);
  toolchains.folders.push(...linkedPackages(workspace, paths));
  const registry = options.install ? findRegistrySettings() : { env: {}, files: [] };
  return { base, host: { workspace, toolchains, dependencies: { layer, paths }, secrets, checks, registry } };
}
