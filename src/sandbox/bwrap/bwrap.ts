import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Cleanup, takingTurns } from "../../base/concurrency.ts";
import { Fault } from "../../base/errors.ts";
import { spareFolder } from "../../base/folders.ts";
import { findProgram } from "../../base/paths.ts";
import { processTable, sendSignal } from "../../base/processes.ts";
import type { Command, Exit, Instance, PrivateNetwork, Sandbox, Spec } from "../sandbox.ts";
import { supervise } from "../supervise.ts";
import type { BwrapFeatures } from "./features.ts";
import { type Realised, realise } from "./private-mounts.ts";
import { inMountOrder, maskPlacements, type Placement, viewPlacements } from "./view.ts";

// This shell is process 1. When it ends, the kernel ends all the others before bubblewrap hears of it, so
// bubblewrap's exit means that nothing is left. The `echo` fails if holdto died before --die-with-parent was armed.
// The command's environment comes from the outer process, where other users cannot read it as they can arguments.
const INIT = `echo >&3 || exit; exec 3>&-; (exec "$@"); exit`;
const ISOLATION = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-cgroup-try", "--cap-drop", "ALL"];
const LIFETIME = ["--as-pid-1", "--die-with-parent", "--new-session"];
const ORDINARY_ID = "1000";

/** Variables that would make the loader run a library in bubblewrap itself, outside the sandbox. */
const steersLoader = (name: string): boolean => /^(LD_|GCONV_PATH$)/.test(name);

async function endSandbox(bwrapPid: number, exited: boolean): Promise<void> {
  if (exited) return;
  const init = processTable().find(({ parent }) => parent === bwrapPid);
  sendSignal(init?.pid ?? -bwrapPid, "SIGKILL");
}

function ordinaryUser(folder: string): Placement {
  const file = join(folder, "passwd");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const entry = `agent:x:${ORDINARY_ID}:${ORDINARY_ID}::${homedir()}:/bin/sh\n`;
  writeFileSync(file, entry + readFileSync("/etc/passwd", "utf8"));
  const options = ["--ro-bind", file, "/etc/passwd", "--uid", ORDINARY_ID, "--gid", ORDINARY_ID];
  return { target: "/etc/passwd", options, mirrors: false };
}

async function openInstance(spec: Spec, features: BwrapFeatures, scratch: string): Promise<Instance> {
  if (spec.image) throw new Fault(`The image ${spec.image} needs a container sandbox.`);
  await using opening = new Cleanup();
  const folder = opening.use(spareFolder(scratch)).path;
  const isRoot = process.getuid?.() === 0;
  const keepWrites = spec.keepWrites ?? false;
  const privates = new Map<string, Realised>();
  const placements = [...viewPlacements(spec), ...(isRoot && spec.notRoot ? [ordinaryUser(folder)] : [])];
  for (const [index, mount] of spec.mounts.entries()) {
    const { target } = mount;
    if (mount.mode === "private") {
      const realised = await realise(mount, join(folder, `${index}`), features, keepWrites);
      privates.set(target, realised);
      placements.push(...realised.placements);
    } else {
      const options = [mount.mode === "read" ? "--ro-bind" : "--bind", mount.source, target];
      placements.push({ target, options, mirrors: mount.source === target });
    }
  }
  const masks = maskPlacements(spec, inMountOrder(placements));
  const { network } = spec;
  const prefix = [
    ...(typeof network === "string" ? [] : joinNetwork(network)),
    features.program,
    ...ISOLATION,
    ...LIFETIME,
    ...(network === "none" ? ["--unshare-net"] : []),
    // Root's id owns files in /sys and elsewhere that a nested namespace could mount afresh, writable.
    ...(isRoot && features.disableUserns ? ["--disable-userns"] : []),
    ...inMountOrder([...placements, ...masks]).flatMap(({ options }) => options),
    ...masks.flatMap(({ options, target }) => (options[0] === "--tmpfs" ? ["--remount-ro", target] : [])),
  ];

  const copies = [...privates.values()].flatMap(({ copy }) => copy ?? []);
  let prepared = false;
  const exec = async (command: Command): Promise<Exit> => {
    if (!prepared || !keepWrites) for (const copy of copies) await copy.reset();
    prepared = true;
    const variables = Object.entries(command.env);
    const inner = variables.filter(([name]) => steersLoader(name)).flatMap((variable) => ["--setenv", ...variable]);
    const env = Object.fromEntries(variables.filter(([name]) => !steersLoader(name)));
    const argv = [...prefix, ...inner, "--chdir", command.cwd, "--", "/bin/sh", "-c", INIT, "sh", ...command.argv];
    return supervise({ argv, cwd: "/", env, endAll: endSandbox }, command, scratch);
  };
  const inTurn = takingTurns();
  const cleanup = opening.move();
  return {
    path: (target) => target,
    layers: (target) => privates.get(target)?.layers ?? [],
    exec: keepWrites || copies.length > 0 ? (command) => inTurn(() => exec(command)) : exec,
    [Symbol.asyncDispose]: () => cleanup[Symbol.asyncDispose](),
  };
}

function joinNetwork(network: PrivateNetwork): string[] {
  const nsenter = findProgram("nsenter");
  if (!nsenter) throw new Fault("A private network needs nsenter. Install util-linux.");
  return [nsenter, "--target", network.id, "--user", "--net", "--preserve-credentials", "--"];
}

/** The network is that of a process which lasts until its input closes. Its id is that process's. */
async function openNetwork({ program }: BwrapFeatures): Promise<PrivateNetwork> {
  const options = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/"];
  const holder = spawn(program, [...options, "/bin/sh", "-c", "echo $$; read -r _"], { env: {}, detached: true });
  const closed = once(holder, "close");
  const [said] = await Promise.race([once(holder.stdout, "data"), once(holder.stderr, "data"), closed]);
  if (!/^\d+\n$/.test(String(said))) throw new Fault(`A private network could not be made: ${said}`);
  return {
    id: String(said).trim(),
    async [Symbol.asyncDispose]() {
      holder.stdin.end();
      await closed;
    },
  };
}

export function bwrapSandbox(features: BwrapFeatures, scratch: string): Sandbox {
  return {
    name: "bwrap",
    isolates: true,
    keepsPaths: true,
    open: (spec) => openInstance(spec, features, scratch),
    privateNetwork: () => openNetwork(features),
  };
}
