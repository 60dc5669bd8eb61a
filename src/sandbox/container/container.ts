// Each command is a container of its own, with limits on CPU, memory and processes.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Fault, InputError, ifPresent } from "../../base/errors.ts";
import { randomHex } from "../../base/hash.ts";
import { once } from "../../base/once.ts";
import { isFolder, isWithin } from "../../base/paths.ts";
import { sendSignal } from "../../base/processes.ts";
import { shellQuote } from "../../base/text.ts";
import { HOLD, hold } from "../holder.ts";
import { openLaidOut } from "../layout/instance.ts";
import { hostPlacements, type Placement } from "../layout/view.ts";
import type { Image } from "../machines/machine.ts";
import type { Instance, PlainSpec, PrivateNetwork, Sandbox } from "../sandbox.ts";
import { type Launcher, supervise } from "../supervise.ts";
import { engineEnv, forReader, READER } from "./command.ts";
import { ask, type Engine } from "./engine.ts";
import { blankImage, fetchImage } from "./images.ts";
import { bind, removal, runOptions } from "./options.ts";

/** `image` takes the place of the system's folders for the judge. */
export type ContainerChoice = { engine: Engine; image?: Image };

/** The engine brings these itself. */
const isEngines = (target: string): boolean => isWithin("/sys", target) || isWithin("/dev", target);

/** An engine makes a bind read-only, but not what is mounted inside it. So each of those gets a bind of its own. */
function innerMounts(placements: Placement[]): Placement[] {
  const table = ifPresent(() => readFileSync("/proc/self/mountinfo", "utf8")) ?? "";
  const points = Array.from(table.matchAll(/^(?:\S+ ){4}(\S+) rw/gm), ([, path = ""]) =>
    path.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))),
  );
  return placements.flatMap((outer) =>
    outer.kind !== "read"
      ? []
      : [...new Set(points)]
          .filter((source) => source !== outer.source && isWithin(outer.source, source) && existsSync(source))
          .map((source) => ({ ...outer, source, target: outer.target + source.slice(outer.source.length) }))
          .filter((inner) => placements.findLast(({ target }) => isWithin(target, inner.target)) === outer),
  );
}

/** Not a tmpfs, into which Podman would copy what it covers. It is read-only, so it must bring its own mount points. */
function maskOver(masked: string, placements: Placement[], mask: string): string {
  mkdirSync(mask, { recursive: true, mode: 0o700 });
  for (const inner of placements.filter(({ target }) => target !== masked && isWithin(masked, target))) {
    const point = mask + inner.target.slice(masked.length);
    const isFile = inner.kind === "masked file" || ("source" in inner && !isFolder(inner.source));
    mkdirSync(isFile ? dirname(point) : point, { recursive: true });
    if (isFile) writeFileSync(point, "");
  }
  return mask;
}

function mountOptions({ kind }: Engine, laidOut: Placement[], folder: string): string[] {
  const blank = join(folder, "blank");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(blank, "");
  const placements = laidOut.filter(({ target }) => !isEngines(target));
  return [...placements, ...innerMounts(placements)].flatMap((placement, index) => {
    const { target } = placement;
    if (placement.kind === "read" || placement.kind === "write") return bind(placement.source, target, placement.kind);
    if (placement.kind === "masked file") return bind(blank, target, "read");
    if (placement.kind === "masked folder")
      return bind(maskOver(target, placements, join(folder, `mask-${index}`)), target, "read");
    if (placement.kind !== "empty") return [];
    return ["--tmpfs", `${target}:rw,exec,mode=1777${kind === "podman" ? ",notmpcopyup" : ""}`];
  });
}

/** Commands are this user, with no capability, and can write only to their mounts. */
function confinement({ kind, rootless }: Engine): string[] {
  const own = `${process.getuid?.()}:${process.getgid?.()}`;
  const podman = ["--read-only-tmpfs=false", "--passwd=false", ...(rootless ? ["--userns", "keep-id"] : [])];
  return [
    ...["--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--workdir", "/"],
    ...["--user", rootless && kind === "docker" ? "0:0" : own, ...(kind === "podman" ? podman : [])],
  ];
}

/** The background job outlives a killed holdto, and removes the container, which the engine would leave running. */
function launcherFor(engine: Engine, name: string, args: string[]): Launcher {
  const remove = [engine.program, ...removal(engine, name)].map(shellQuote).join(" ");
  const script = `(read -r _ <&3; ${remove}; sleep 2; ${remove}) </dev/null >/dev/null 2>&1 & exec "$@" 3>&-`;
  return {
    argv: ["/bin/sh", "-c", script, "sh", engine.program, ...args],
    cwd: "/",
    env: engineEnv(),
    onGreeting() {},
    async endAll(pid, exited) {
      // The container may not have been made yet.
      for (let tries = 0; !exited && sendSignal(pid, 0) && tries < 20; tries++) {
        await ask(engine, removal(engine, name), { seconds: 30 }).catch(() => {});
        await sleep(50 * tries);
      }
      sendSignal(-pid, "SIGKILL");
    },
  };
}

export function containerSandbox({ engine, image: judges }: ContainerChoice, scratch: string): Sandbox<PlainSpec> {
  const blank = once(() => blankImage(engine, scratch));

  async function open(given: PlainSpec): Promise<Instance> {
    const image = given.image
      ? await fetchImage(engine, given.image)
      : given.view === "system" && !given.hostPrograms
        ? judges
        : undefined;
    if (!image && process.platform !== "linux")
      throw new InputError(
        "A container cannot run this machine's own programs. Use --sandbox portable, or for checks alone, name an image in HOLDTO_CONTAINER_IMAGE.",
      );
    const spec = { ...given, image: image?.id, hide: [...(given.hide ?? []), ...engine.storage] };
    const id = image?.id ?? (await blank());
    const network = typeof spec.network === "string" ? spec.network : `container:${spec.network.id}`;
    /** The host's folders that the image does not have are no use on PATH. */
    const pathIn = (path = ""): string =>
      [
        ...path.split(delimiter).filter((folder) => spec.mounts.some(({ target }) => isWithin(target, folder))),
        image?.env.PATH,
      ].join(delimiter);
    return openLaidOut(spec, scratch, {
      runner(placements, folder) {
        const options = [...confinement(engine), "--network", network, ...mountOptions(engine, placements, folder)];
        return async (command) => {
          const absent = placements.find((each) => each.kind === "read" && !existsSync(each.source));
          if (absent) throw new Fault(`The sandbox did not start: what belongs at ${absent.target} does not exist.`);
          const name = `holdto-${randomHex()}`;
          const env = image ? { ...image.env, ...command.env, PATH: pathIn(command.env.PATH) } : command.env;
          const args = [...runOptions(engine, name, {}, spec.gpu), ...options, id, ...READER];
          return supervise(launcherFor(engine, name, args), forReader({ ...command, env }), scratch);
        };
      },
    });
  }

  async function privateNetwork(): Promise<PrivateNetwork> {
    const id = `holdto-${randomHex()}`;
    const system = judges ? [] : hostPlacements("system").filter(({ target }) => !isEngines(target));
    const mounts = system.flatMap((each) => (each.kind === "read" ? bind(each.source, each.target, "read") : []));
    const options = [...runOptions(engine, id), ...confinement(engine), "--network", "none", ...mounts];
    const argv = [engine.program, ...options, judges?.id ?? (await blank()), "/bin/sh", "-c", HOLD];
    return { ...(await hold("A private network", argv, engineEnv())), id };
  }

  const traits = { isolates: true, keepsPaths: true, keepsRoot: true, hasOwnTools: judges !== undefined };
  return { name: "container", ...traits, open, privateNetwork };
}
