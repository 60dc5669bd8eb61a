import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { Cleanup } from "../base/concurrency.ts";
import { tempFolder } from "../base/folders.ts";
import { isFolder, isWithin, packageFile, pathFolders, realPath } from "../base/paths.ts";
import { shellQuote } from "../base/text.ts";
import type { Client } from "../clients/client.ts";
import type { Command, Exit, Mount } from "../sandbox/sandbox.ts";
import { serveToolset } from "../tools/socket.ts";
import { SESSIONS_VARIABLE, SOCKET_VARIABLE } from "../tools/variables.ts";
import type { Task } from "./agent.ts";
import { workspaceMounts } from "./shields.ts";
import { homeMounts } from "./user-state.ts";

export type Program = Pick<Command, "argv" | "onOutput" | "signal"> & {
  env?: Record<string, string>;
  client?: Client;
  /** Files that it needs, which may be in a folder that the sandbox empties. */
  uses: string[];
};

/** The sandbox empties these, as they hold the host's sockets. */
const EMPTIED = ["/tmp", "/var/tmp", "/run"];
const CONTROL = "/run/holdto";
const SESSIONS = "/run/holdto-sessions";

/** The folder of each file that would otherwise be missing: a script has its helpers beside it, and a program its libraries. */
function keptVisible(files: string[], { workspace, shownAt = workspace, secrets }: Task): Mount[] {
  const wanted = files
    .filter((file) => existsSync(file))
    .flatMap((file) => [join(realPath(dirname(file)), file.slice(dirname(file).length)), realPath(file)])
    .map(
      (file) =>
        /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ??
        (isFolder(file) || EMPTIED.includes(dirname(file)) ? file : dirname(file)),
    )
    .flatMap((path) => [path, ...(basename(path) === "bin" ? [join(dirname(path), "lib")].filter(isFolder) : [])])
    .filter((path) => EMPTIED.some((root) => path !== root && isWithin(root, path)))
    .filter((path) => ![workspace, shownAt, ...secrets].some((folder) => isWithin(folder, path)));
  return [...new Set(wanted)].map((path) => ({ mode: "read", source: realPath(path), target: path }));
}

/** Runs a program as the agent: in its sandbox, with the brief on stdin and the referee's verbs behind `holdto`. */
export async function runEnclosed(task: Task, { client, uses, env: extra, ...command }: Program): Promise<Exit> {
  const { sandbox, workspace } = task;
  await using cleanup = new Cleanup();
  // A socket's path has a limit of about 100 bytes, which the store's folder could use up.
  const control = cleanup.use(tempFolder(tmpdir().length < 50 ? tmpdir() : "/tmp")).path;
  const own = cleanup.use(tempFolder(task.scratch)).path;
  const holdto = packageFile("dist/holdto.js");
  mkdirSync(join(control, "bin"));
  const launcher = `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(holdto)} "$@"\n`;
  writeFileSync(join(control, "bin/holdto"), launcher, { mode: 0o755 });
  cleanup.use(await serveToolset(task.toolset, join(control, "socket")));

  const tools = [...uses, packageFile(""), process.execPath, ...pathFolders(process.env.PATH)];
  const shownAt = (sandbox.keepsPaths && task.shownAt) || workspace;
  const moved = (mount: Mount): Mount =>
    isWithin(workspace, mount.target) ? { ...mount, target: shownAt + mount.target.slice(workspace.length) } : mount;
  const enclosure = sandbox.isolates
    ? [
        ...keptVisible(tools, task),
        ...homeMounts(client, own, cleanup),
        ...workspaceMounts(task, own, cleanup).map(moved),
      ]
    : [];
  const instance = cleanup.use(
    await sandbox.open({
      view: "host",
      network: "host",
      notRoot: true,
      gpu: task.gpu,
      hide: task.secrets,
      mounts: [
        ...enclosure,
        { mode: "read", source: control, target: CONTROL },
        { mode: "private", layers: [], target: SESSIONS },
      ],
    }),
  );
  const bin = instance.path(join(CONTROL, "bin"));
  const env = {
    ...(process.env as Record<string, string>),
    ...extra,
    ...(sandbox.isolates && { TMPDIR: "/tmp" }),
    PATH: [bin, process.env.PATH].join(delimiter),
    // A login shell resets PATH.
    HOLDTO_BIN: join(bin, "holdto"),
    [SOCKET_VARIABLE]: instance.path(join(CONTROL, "socket")),
    [SESSIONS_VARIABLE]: instance.path(SESSIONS),
  };
  const cwd = join(shownAt, task.folder);
  return await instance.exec({ ...command, cwd, env, stdin: task.brief, timeoutSeconds: Number.POSITIVE_INFINITY });
}
