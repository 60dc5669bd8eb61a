import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { Cleanup } from "../base/concurrency.ts";
import { socketFolder, spareFolder, temporaryRoots } from "../base/folders.ts";
import { isFolder, isWithin, packageFile, pathFolders, realPath } from "../base/paths.ts";
import { secretsIn } from "../base/secrets.ts";
import { agentVariables } from "../base/services.ts";
import { shellQuote } from "../base/text.ts";
import type { Client } from "../clients/client.ts";
import type { Command, Exit, Instance, Mount, Spec } from "../sandbox/sandbox.ts";
import { serveToolset } from "../tools/socket.ts";
import type { Toolset } from "../tools/toolset.ts";
import { SESSIONS_VARIABLE, SOCKET_VARIABLE } from "../tools/variables.ts";
import type { Task } from "./agent.ts";
import { movedMounts, movedVariables } from "./moved-home.ts";
import { recordedSteps } from "./own-record.ts";
import { workspaceMounts } from "./shields.ts";
import { bareHome, clientFolders, homeMounts } from "./user-state.ts";

/** Where an agent works. */
export type Place = Omit<Task, "brief" | "signal" | "costLeftUsd" | "onStep" | "onUsage"> &
  Partial<Pick<Task, "onStep">>;

export type Needs = {
  env?: Record<string, string>;
  client?: Client;
  /** Files that it needs, which may be in a folder that the sandbox empties. */
  uses: string[];
  /** What it reaches besides the hosts that are allowed. */
  hosts?: string[];
  /** It calls no model, and so gets no key or login. */
  keyless?: boolean;
  mounts?: Mount[];
};

export type Program = Pick<Command, "argv" | "onOutput" | "signal"> & Needs;

/** An agent's sandbox, in which commands start in its folder. */
export interface Enclosure extends AsyncDisposable, Pick<Instance, "path"> {
  /** Holds the agent's copy of each client's folder, by the client's name. */
  own: string;
  exec(command: Omit<Command, "cwd" | "env"> & Partial<Pick<Command, "env">>): Promise<Exit>;
}

/** The sandbox empties these, as they hold the host's sockets. */
const EMPTIED = ["/tmp", "/var/tmp", "/run"];
const CONTROL = "/run/holdto";
const OWN_HOME = "/run/holdto-home";
const SESSIONS = "/run/holdto-sessions";

/** Where a file is named, and where it really is. */
const placesOf = (file: string): string[] =>
  existsSync(file) ? [join(realPath(dirname(file)), file.slice(dirname(file).length)), realPath(file)] : [];

const placesByPath = new Map<string | undefined, string[]>();

/** Those of holdto, Node and the folders on PATH, which a job would otherwise look up for each trial. */
function ownPlaces(path: string | undefined): string[] {
  if (!placesByPath.has(path))
    placesByPath.set(path, [packageFile(""), process.execPath, ...pathFolders(path)].flatMap(placesOf));
  return placesByPath.get(path) as string[];
}

/** The folder of each file that would otherwise be missing: a script has its helpers beside it, and a program its libraries. */
function keptVisible(files: string[], { sandbox, workspace, shownAt = workspace, secrets }: Place): Mount[] {
  const emptied = sandbox.keepsPaths ? EMPTIED : temporaryRoots();
  const places = [...new Set(files.flatMap(placesOf)), ...ownPlaces(process.env.PATH)];
  const isNear = (path: string): boolean => emptied.some((root) => isWithin(root, path));
  const wanted = places
    .filter(isNear)
    .map(
      (file) =>
        /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ??
        (isFolder(file) || emptied.includes(dirname(file)) ? file : dirname(file)),
    )
    .flatMap((path) => [path, ...(basename(path) === "bin" ? [join(dirname(path), "lib")].filter(isFolder) : [])])
    .filter((path) => emptied.some((root) => path !== root && isWithin(root, path)))
    .filter((path) => ![workspace, shownAt, ...secrets].some((folder) => isWithin(folder, path)));
  return [...new Set(wanted)].map((path) => ({ mode: "read", source: realPath(path), target: path }));
}

/** What `holdto` needs of its own package, if that is in `folder`. */
function ownFilesIn(folder: string): Mount[] {
  const paths = ["dist", "package.json", "holdto.schema.json"].map(packageFile);
  return paths.filter((path) => isWithin(folder, path)).map((path) => ({ mode: "read", source: path, target: path }));
}

/** The toolset behind `holdto`, in `folder`. */
async function serveTools(toolset: Toolset, folder: string): Promise<AsyncDisposable> {
  mkdirSync(join(folder, "bin"));
  const launcher = `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(packageFile("dist/holdto.js"))} "$@"\n`;
  writeFileSync(join(folder, "bin/holdto"), launcher, { mode: 0o755 });
  return serveToolset(toolset, join(folder, "socket"));
}

function networkOf(
  { allowHosts, offline, onStep }: Place,
  { hosts = [], keyless }: Pick<Needs, "hosts" | "keyless">,
): Spec["network"] {
  if (keyless && !allowHosts?.length && (offline || allowHosts)) return "none";
  if (!allowHosts) return "host";
  return { allow: [...hosts, ...allowHosts], onRefused: (_host, text) => onStep?.({ type: "notice", text }) };
}

export async function openEnclosure(place: Place, all: Needs): Promise<Enclosure> {
  if (place.enclose) return place.enclose({ ...all, env: { ...place.env, ...all.env } });
  const { client, uses, keyless, mounts = [], ...needs } = all;
  const { sandbox, workspace, toolset } = place;
  await using opening = new Cleanup();
  const control = toolset.length > 0 && opening.use(socketFolder()).path;
  if (control) opening.use(await serveTools(toolset, control));
  const own = opening.use(spareFolder(place.scratch)).path;

  const shownAt = (sandbox.keepsPaths && place.shownAt) || workspace;
  const moved = (mount: Mount): Mount =>
    isWithin(workspace, mount.target) ? { ...mount, target: shownAt + mount.target.slice(workspace.length) } : mount;
  const home = (): Mount[] =>
    !keyless
      ? homeMounts(client, own, opening)
      : place.disposable
        ? [{ mode: "private", layers: [], target: OWN_HOME }]
        : bareHome();
  const enclosure = sandbox.isolates
    ? [...keptVisible(uses, place), ...home(), ...workspaceMounts(place, own, opening).map(moved)]
    : [];
  const isMoved = sandbox.isolates && !sandbox.keepsPaths;
  // The workspace cannot be laid over the folder that it stands for, so that is hidden.
  const uncovered = isMoved && place.shownAt && place.shownAt !== workspace ? [place.shownAt] : [];
  if (isMoved) enclosure.unshift(...movedMounts(), ...uncovered.flatMap(ownFilesIn));
  const controls: Mount[] = control
    ? [
        { mode: "read", source: control, target: CONTROL },
        { mode: "private", layers: [], target: SESSIONS },
      ]
    : [];
  const instance = opening.use(
    await sandbox.open({
      view: "host",
      network: networkOf(place, { ...needs, keyless }),
      notRoot: true,
      gpu: place.gpu,
      hide: [...place.secrets, ...uncovered, ...(keyless ? clientFolders() : [])],
      mounts: [...enclosure, ...controls, ...(place.mounts ?? []), ...mounts],
    }),
  );
  const bin = instance.path(join(CONTROL, "bin"));
  const withheld = keyless ? secretsIn(Object.entries(process.env)) : {};
  // Such as a virtualenv's programs, which are in the copy too.
  const inCopy = (folder: string): string =>
    uncovered.some((path) => isWithin(path, folder)) ? workspace + folder.slice(uncovered[0]?.length) : folder;
  const PATH = process.env.PATH?.split(delimiter).map(inCopy).join(delimiter);
  const env = {
    ...Object.fromEntries(agentVariables().filter(([name]) => !(name in withheld))),
    ...place.env,
    ...needs.env,
    ...(sandbox.isolates && { TMPDIR: "/tmp", ...(keyless && place.disposable && { HOME: OWN_HOME }) }),
    ...(isMoved && movedVariables(instance, keyless && place.disposable ? OWN_HOME : homedir())),
    ...(control && {
      PATH: [bin, PATH].join(delimiter),
      // A login shell resets PATH.
      HOLDTO_BIN: join(bin, "holdto"),
      [SOCKET_VARIABLE]: instance.path(join(CONTROL, "socket")),
      [SESSIONS_VARIABLE]: instance.path(SESSIONS),
    }),
  };
  const cleanup = opening.move();
  return {
    own,
    path: instance.path,
    exec: (command) => instance.exec({ ...command, cwd: join(shownAt, place.folder), env: { ...env, ...command.env } }),
    [Symbol.asyncDispose]: () => cleanup[Symbol.asyncDispose](),
  };
}

/** Runs a program as the agent: in its sandbox, with the brief on stdin and the referee's verbs behind `holdto`. */
export async function runEnclosed(task: Task, { argv, onOutput, signal, ...needs }: Program): Promise<Exit> {
  await using enclosure = await openEnclosure(task, needs);
  const exit = await enclosure.exec({
    argv,
    onOutput,
    signal,
    stdin: task.brief,
    timeoutSeconds: Number.POSITIVE_INFINITY,
  });
  const records = needs.client?.userState(homedir(), process.env).records;
  if (records && task.onRecord && task.sandbox.isolates)
    task.onRecord(
      await recordedSteps(
        join(enclosure.own, needs.client?.name ?? "", records),
        (task.sandbox.keepsPaths && task.shownAt) || task.workspace,
      ),
    );
  return exit;
}
