// A machine as a container that waits for commands.
import { Cleanup } from "../../base/concurrency.ts";
import { randomHex } from "../../base/hash.ts";
import { sendSignal } from "../../base/processes.ts";
import { shellQuote } from "../../base/text.ts";
import { engineEnv, forReader, READER } from "../container/command.ts";
import { ask, type Engine } from "../container/engine.ts";
import { fetchImage, inspect, USUAL_PATH } from "../container/images.ts";
import { bind, runOptions } from "../container/options.ts";
import { HOLD, hold } from "../holder.ts";
import { supervise } from "../supervise.ts";
import type { Image, Machine, MachineSpec, Machines } from "./machine.ts";

/** A shell has no HOME until it is given one. */
const WITH_HOME = `test -n "$HOME" || while IFS=: read -r name _ id _ _ home _; do
  case $1 in "$name" | "$id") export HOME=$home; break;; esac
done 2>&- </etc/passwd; export HOME=\${HOME:-/}; shift; exec "$@"`;

/** A fork's image is its own, and goes when its container does. */
type Origin = { id: string; options: string[]; isOwn?: boolean };

async function start(
  engine: Engine,
  image: Image,
  spec: MachineSpec,
  origin: Origin,
  scratch: string,
): Promise<Machine> {
  const name = `holdto-${randomHex()}`;
  const mounts = spec.mounts.flatMap(({ source, target, mode }) => bind(source, target, mode));
  const options = [...runOptions(engine, name, spec, spec.gpu), ...origin.options, ...mounts, "--user", "0"];
  const discard = origin.isOwn ? `; ${shellQuote(engine.program)} rmi --force ${origin.id} >/dev/null` : "";
  const argv = ["/bin/sh", "-c", `"$@"${discard}`, "sh", engine.program, ...options, origin.id, "/bin/sh", "-c", HOLD];
  const cleanup = new Cleanup();
  cleanup.use(await hold("The container", argv, engineEnv()));

  const asRoot = (line: string, ...args: string[]): Promise<unknown> =>
    ask(engine, ["exec", "--user", "0", name, "/bin/sh", "-c", line, "sh", ...args], { seconds: 60 }).catch(() => {});
  const written = spec.mounts.filter(({ mode }) => mode === "write").map(({ target }) => target);
  // What the container's users wrote to a mount could not be read or removed otherwise.
  if (process.getuid?.() !== 0 && written.length > 0) {
    const owner = engine.rootless ? "0" : `${process.getuid?.()}`;
    cleanup.defer(() => asRoot(`PATH=${USUAL_PATH} chown -hR "$@"`, owner, ...written));
  }

  return {
    exec({ user = image.user ?? "0", ...command }) {
      let leader: string | undefined;
      const argv = ["/bin/sh", "-c", WITH_HOME, "sh", user.split(":")[0] as string, ...command.argv];
      return supervise(
        {
          argv: [engine.program, "exec", "--interactive", "--user", user, "--workdir", "/", name, ...READER],
          cwd: "/",
          env: engineEnv(),
          onGreeting(line) {
            leader = line;
          },
          async endAll(pid, exited) {
            if (exited) return;
            if (leader) await asRoot('kill -9 "-$1"', leader);
            sendSignal(-pid, "SIGKILL");
          },
        },
        forReader({ ...command, argv }),
        scratch,
      );
    },
    async fork(mounts) {
      const id = `localhost/${name}:${randomHex()}`;
      await ask(engine, ["commit", "--pause=true", name, id]);
      // A commit leaves out the image's volumes.
      const options = ["--network", `container:${name}`, ...(await volumesOf(engine, name))];
      return start(engine, image, { ...spec, mounts }, { id, options, isOwn: true }, scratch);
    },
    [Symbol.asyncDispose]: () => cleanup[Symbol.asyncDispose](),
  };
}

async function volumesOf(engine: Engine, container: string): Promise<string[]> {
  const listed = await ask(engine, ["container", "inspect", "--format", "{{json .Mounts}}", container]);
  return ((JSON.parse(listed) ?? []) as { Type: string; Name: string; Destination: string }[])
    .filter(({ Type }) => Type === "volume")
    .flatMap(({ Name, Destination }) => ["--volume", `${Name}:${Destination}`]);
}

export function machinesOnEngine(engine: Engine, scratch: string): Machines {
  return {
    areContainers: true,
    async build(source, seconds, signal) {
      if ("name" in source) return fetchImage(engine, source.name, seconds, signal);
      const tag = `localhost/holdto-task:${source.digest.slice(0, 32)}`;
      // Podman's own format drops SHELL.
      const format = engine.kind === "podman" ? ["--format", "docker"] : [];
      return inspect(engine, tag).catch(async () => {
        await ask(engine, ["build", "--force-rm", ...format, "--tag", tag, source.folder], { seconds, signal });
        return inspect(engine, tag);
      });
    },
    start: (image, spec) =>
      start(engine, image, spec, { id: image.id, options: spec.online ? [] : ["--network", "none"] }, scratch),
  };
}
