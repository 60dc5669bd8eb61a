// An agent's sandbox: its workspace, an empty home, and only the files, variables and hosts that are allowed.

import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { Cleanup } from "../base/concurrency.ts";
import { spareFolder } from "../base/folders.ts";
import { HOLDTO_AUTHOR } from "../base/git.ts";
import { isWithin, pathFolders, realPath } from "../base/paths.ts";
import { agentVariables } from "../base/services.ts";
import { isSystemPath } from "../sandbox/installations.ts";
import type { Command, Exit, Instance, Mount } from "../sandbox/sandbox.ts";
import type { Task } from "./agent.ts";
import type { Client } from "./clients/client.ts";
import { denialsInCommand } from "./denials.ts";
import { flagsFor, networkFor } from "./network.ts";
import { serveCommands } from "./own-commands.ts";
import { recordedSteps } from "./own-record.ts";
import { type ClientState, clientState } from "./user-state.ts";
import { namedVariables, usualVariables } from "./variables.ts";
import { visibleFiles } from "./visible-files.ts";

/** Where an agent works. */
export type Place = Omit<Task, "brief" | "signal" | "costLeftUsd" | "onStep" | "onUsage"> &
  Partial<Pick<Task, "onStep">>;

export type Needs = {
  env?: Record<string, string>;
  /** The names of the user's variables that it needs for its model. */
  variables?: string[];
  /** Those whose settings and login it gets. */
  clients?: Client[];
  /** Files that it needs. */
  uses: string[];
  /** Those that it runs, which it gets even if they are among the checkout's ignored files. */
  scripts?: string[];
  /** What it reaches besides the hosts that are allowed. */
  hosts?: string[];
  /** It calls no model, and so gets no key or login. */
  keyless?: boolean;
  mounts?: Mount[];
};

/** `commandLine` is the user's, for an agent that is a shell command. */
export type Program = Pick<Command, "argv" | "onOutput" | "signal"> & Needs & { commandLine?: string };

/** An agent's sandbox, in which commands start in its folder. */
export interface Enclosure extends AsyncDisposable, Pick<Instance, "path"> {
  /** Where the agent's copy of a client's folder is on the host. */
  copyOf(client: Client): string;
  exec(command: Omit<Command, "cwd" | "env"> & Partial<Pick<Command, "env">>): Promise<Exit>;
}

const TEMPORARY = "/run/holdto-tmp";

/** Its commits stay in its own repository, so they need not be in the user's name. */
const GIT_IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, HOLDTO_AUTHOR.name],
    [`GIT_${role}_EMAIL`, HOLDTO_AUTHOR.email],
  ]),
);

/** The user's own path, which toolchains and settings have written in them. */
function homePath(): string {
  const home = realPath(homedir());
  return home === "/" || isSystemPath(home) ? "/run/holdto-home" : home;
}

/** A sandbox that keeps no paths puts links to the mounts in a real folder. */
function emptyFolders({ sandbox }: Place, own: string): Mount[] {
  if (sandbox.keepsPaths) return [{ mode: "private", layers: [], target: homePath() }];
  mkdirSync(join(own, "home"), { recursive: true, mode: 0o700 });
  return [
    { mode: "write", source: join(own, "home"), target: homePath() },
    { mode: "private", layers: [], target: TEMPORARY },
  ];
}

/** The variables that say where things are in `instance`. */
function locations({ sandbox }: Place, { path }: Instance, clients: Client[], env: Record<string, string>): typeof env {
  if (sandbox.keepsPaths) return { HOME: homePath(), TMPDIR: "/tmp" };
  const moved = clients.flatMap((client) => {
    const { folder } = client.userState(homedir(), process.env);
    return Object.entries(client.stateIn(path(realPath(folder)))).filter(([name]) => name in env);
  });
  // Claude Code goes by a variable of its own, and not by TMPDIR.
  return {
    HOME: path(homePath()),
    TMPDIR: path(TEMPORARY),
    CLAUDE_CODE_TMPDIR: path(TEMPORARY),
    ...Object.fromEntries(moved),
  };
}

const searchPaths = new Map<string | undefined, string[]>();

/** The folders on PATH as the sandbox has them, which a job would otherwise look up for each trial. */
function realSearchPath(): string[] {
  const { PATH } = process.env;
  if (!searchPaths.has(PATH)) searchPaths.set(PATH, [...new Set(pathFolders(PATH).map(realPath))]);
  return searchPaths.get(PATH) as string[];
}

export async function openEnclosure(place: Place, needs: Needs): Promise<Enclosure> {
  if (place.enclose) return place.enclose({ ...needs, env: { ...place.env, ...needs.env } });
  const { sandbox, workspace, shownAt: checkout = workspace, mcp = [], toolchains } = place;
  const shownAt = sandbox.keepsPaths ? checkout : workspace;
  const clients = sandbox.isolates ? (needs.clients ?? []) : [];
  await using opening = new Cleanup();
  const own = opening.use(spareFolder(place.scratch)).path;
  const copyOf = ({ name }: Client): string => join(own, name, `.${name}`);
  const commands = await serveCommands(place, clients.length > 0, opening);
  const states: ClientState[] = [];
  for (const client of clients)
    states.push(await clientState(client, { folder: copyOf(client), mcp, project: checkout }, opening));
  const network = await networkFor(place, [...(needs.hosts ?? []), ...states.flatMap(({ hosts }) => hosts)], opening);

  // The agent's copy of a client's folder must not have the user's own files laid over it.
  const isCopied = (file: string): boolean =>
    states.some(({ mounts }) => mounts.some(({ target }) => isWithin(target, file)));
  const uses = [...needs.uses, ...states.flatMap((state) => state.uses)].filter((file) => !isCopied(file));
  const visible: Mount[] = !sandbox.isolates
    ? []
    : [
        ...emptyFolders(place, own),
        ...visibleFiles({ ...place, read: place.read?.filter((path) => !isCopied(path)) }, { ...needs, uses }),
        ...states.flatMap(({ mounts }) => mounts),
        { mode: place.readOnly ? "read" : "write", source: workspace, target: shownAt },
      ];
  const mounts = [...visible, ...network.mounts, ...commands.mounts, ...(place.mounts ?? []), ...(needs.mounts ?? [])];
  const instance = opening.use(
    await sandbox.open({
      view: "system",
      hostPrograms: true,
      network: network.spec,
      notRoot: true,
      gpu: place.gpu,
      hide: [...place.secrets, ...(toolchains?.secretFiles ?? [])],
      mounts,
    }),
  );

  // Such as a virtualenv's programs, which are in the workspace too.
  const inWorkspace = (path: string): string =>
    isWithin(checkout, path) ? shownAt + path.slice(checkout.length) : path;
  const inherited = sandbox.isolates
    ? { ...toolchains?.env, ...usualVariables(), ...namedVariables(needs.variables ?? []), ...GIT_IDENTITY }
    : Object.fromEntries(agentVariables());
  const ofClients: Record<string, string> = Object.assign({}, ...states.map((state) => state.env));
  const env: Record<string, string> = {
    ...inherited,
    PATH: realSearchPath().map(inWorkspace).join(delimiter),
    ...network.env(instance),
    ...ofClients,
    ...(sandbox.isolates && locations(place, instance, clients, ofClients)),
    ...place.env,
    ...needs.env,
  };
  Object.assign(env, commands.env(instance, env.PATH));
  if (place.denials && sandbox.isolates) {
    place.denials.allowed = {
      cwd: join(checkout, place.folder),
      paths: [checkout, ...mounts.filter(({ target }) => target !== homePath()).map(({ target }) => target)],
      ignored: place.ignored ?? [],
      secrets: place.secrets,
      env,
      hosts: network.hosts,
      flagsFor: flagsFor(place),
    };
  }
  const cleanup = opening.move();
  return {
    copyOf,
    path: instance.path,
    exec: (command) => instance.exec({ ...command, cwd: join(shownAt, place.folder), env: { ...env, ...command.env } }),
    [Symbol.asyncDispose]: () => cleanup[Symbol.asyncDispose](),
  };
}

/** Runs a program as the agent: in its sandbox, with the brief on stdin and the referee's verbs behind `holdto`. */
export async function runEnclosed(
  task: Task,
  { argv, onOutput, signal, commandLine, ...needs }: Program,
): Promise<Exit> {
  await using enclosure = await openEnclosure(task, needs);
  const { denials } = task;
  if (commandLine && denials?.allowed) denials.tell(denialsInCommand(commandLine, denials.allowed));
  const exit = await enclosure.exec({
    argv,
    onOutput,
    signal,
    stdin: task.brief,
    timeoutSeconds: Number.POSITIVE_INFINITY,
  });
  const [client] = commandLine ? [] : (needs.clients ?? []);
  const records = client?.userState(homedir(), process.env).records;
  if (client && records && task.onRecord && task.sandbox.isolates)
    task.onRecord(
      await recordedSteps(
        join(enclosure.copyOf(client), records),
        (task.sandbox.keepsPaths && task.shownAt) || task.workspace,
      ),
    );
  return exit;
}
