import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, join, relative, resolve } from "node:path";
import { ifPresent } from "../base/errors.ts";
import { isFolder, isWithin, pathFolders, realPath } from "../base/paths.ts";
import { findCompilers } from "./compilers/find.ts";
import { NODE_VARIABLE } from "./kit/events.ts";
import type { Compiler, Host, Toolchains } from "./lab.ts";
import type { Room } from "./site.ts";

const SYSTEM = /^\/(usr|bin|sbin|lib|lib32|lib64|etc|nix\/store)(\/|$)/;

/** Version managers: the variable that names each one's folder, and where that is by default. */
const MANAGERS = {
  PYENV_ROOT: ".pyenv",
  RUSTUP_HOME: ".rustup",
  RBENV_ROOT: ".rbenv",
  NODENV_ROOT: ".nodenv",
  VOLTA_HOME: ".volta",
  ASDF_DATA_DIR: ".asdf",
  MISE_DATA_DIR: ".local/share/mise",
  COREPACK_HOME: ".cache/node/corepack",
};
/** These say which tools run, and carry no secret. */
const PASSED_ON = "LANG LC_ALL TZ USER LOGNAME PYENV_VERSION RUSTUP_TOOLCHAIN JAVA_HOME GOROOT CUDA_HOME".split(" ");

/** What to mount so that the programs in `bin` run: their whole installation, unless that holds much else. */
function installationOf(bin: string, workspace: string): string[] {
  const modules = /^(.*?\/node_modules)(\/|$)/.exec(bin)?.[1];
  const prefix = modules ?? (/^s?bin$/.test(basename(bin)) ? dirname(bin) : bin);
  const home = realPath(homedir());
  const holdsMore = (folder: string): boolean =>
    [home, workspace, realPath(tmpdir()), join(home, ".local/share")].some((path) => isWithin(folder, path)) ||
    basename(folder) === ".cargo";
  if (!holdsMore(prefix)) return [prefix];
  return [bin, join(prefix, "lib")].filter((folder) => !holdsMore(folder));
}

/** Each folder that the links in `bin` lead through. */
function linkedFolders(bin: string): string[] {
  return (ifPresent(() => readdirSync(bin, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const link = join(bin, entry.name);
    if (!entry.isSymbolicLink() || !existsSync(link)) return [];
    return [dirname(resolve(bin, readlinkSync(link))), dirname(realPath(link))];
  });
}

/**
 * The tools on the user's PATH. Folders that the agent can write are dropped from it, unless they are among the
 * frozen `dependencies`, and so are those that hold `secrets`.
 */
export function findToolchains(workspace: string, dependencies: string[], secrets: string[]): Toolchains {
  const frozen = (path: string): boolean => dependencies.some((folder) => isWithin(folder, relative(workspace, path)));
  const outOfBounds = (path: string): boolean =>
    [workspace, ...secrets].some((folder) => isWithin(folder, realPath(path)));
  const onPath = [...pathFolders(process.env.PATH), dirname(process.execPath)].filter(isFolder).map(realPath);
  const path = [...new Set(onPath)].filter((folder) => frozen(folder) || !outOfBounds(folder));
  const virtualenvs = dependencies.map((folder) => join(workspace, folder, "bin"));
  const bins = [...path, ...virtualenvs].filter((folder) => !SYSTEM.test(folder) || folder.startsWith("/usr/local/"));

  const managers = Object.entries(MANAGERS)
    .map(([name, usual]) => [name, process.env[name] || join(homedir(), usual)] as const)
    .filter(([, folder]) => isFolder(folder));
  const userPackages = join(homedir(), ".local/lib");
  const compilers = findCompilers(workspace, path.filter((folder) => !outOfBounds(folder)).join(delimiter));
  const wanted = [
    ...[...new Set([...bins, ...bins.flatMap(linkedFolders)])].flatMap((bin) => installationOf(bin, workspace)),
    ...managers.map(([, folder]) => folder),
    ...[userPackages, process.env.JAVA_HOME ?? "", process.env.GOROOT ?? ""],
  ]
    .filter(isFolder)
    .concat(compilers.reads)
    .filter((folder) => !SYSTEM.test(folder) && !outOfBounds(folder));
  const folders = [...new Set(wanted)].filter(
    (folder, _, all) => !all.some((outer) => outer !== folder && isWithin(outer, folder)),
  );

  const passed = PASSED_ON.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return {
    folders,
    projects: compilers.projects,
    packages: compilers.packages.filter((folder) => !outOfBounds(folder)),
    env: {
      ...compilers.env,
      ...Object.fromEntries([...passed, ...managers]),
      ...(isFolder(userPackages) && { PYTHONUSERBASE: dirname(userPackages) }),
      PATH: path.join(delimiter),
    },
  };
}

/** The variables that put the kit between a command and each of the project's compilers. */
export function compilerShims(
  compilers: Compiler[],
  { kit, node }: Pick<Room, "kit" | "node">,
): (env: Readonly<Record<string, string>>) => Record<string, string> {
  const shims = compilers.map((name) => join(kit, `bin-${name}`));
  return ({ PATH }): Record<string, string> =>
    shims.length === 0 ? {} : { PATH: [...shims, PATH].join(delimiter), [NODE_VARIABLE]: node };
}

const REGISTRY_VARIABLES =
  /^((https?|no|all)_proxy|npm_config_(registry|cafile|offline)|PIP_(INDEX_URL|EXTRA_INDEX_URL|CERT|NO_INDEX|FIND_LINKS)|UV_(DEFAULT_)?INDEX|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;

export function findRegistrySettings(): Host["registry"] {
  const npmrc = join(homedir(), ".npmrc");
  const variables = Object.entries(process.env).filter(([name]) => REGISTRY_VARIABLES.test(name));
  const env = {
    ...Object.fromEntries(variables),
    ...(existsSync(npmrc) && { npm_config_userconfig: npmrc }),
  } as Record<string, string>;
  return {
    env,
    files: Object.values(env).filter((path) => path.startsWith("/") && !SYSTEM.test(path) && existsSync(path)),
  };
}
