import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { takingTurns } from "../base/concurrency.ts";
import { Fault, ifPresent } from "../base/errors.ts";
import { removeAll, tempFolder } from "../base/folders.ts";
import { randomHex } from "../base/hash.ts";
import { isWithin, realPath } from "../base/paths.ts";
import { processTable, sendSignal } from "../base/processes.ts";
import { Copy } from "./copies.ts";
import type { Instance, Sandbox, Spec } from "./sandbox.ts";
import { supervise } from "./supervise.ts";

// The command gets a process group, and a mark in its environment that follows children out of that group.
// The background job outlives a killed holdto just long enough to end both.
const LAUNCH = `
mark=$1; shift
(
  read -r _ <&3
  PATH=/usr/bin:/bin:$PATH
  for round in 1 2 3; do
    for file in $(grep -ls "$mark" /proc/[0-9]*/environ); do file=\${file#/proc/}; kill -9 "\${file%/environ}"; done
  done
  kill -9 0
) </dev/null >/dev/null 2>&1 &
echo >&3 || exit
export "$mark=1"
exec "$@" 3>&-`;

async function endTree(leader: number, mark: string): Promise<void> {
  const marked = (pid: number): boolean =>
    ifPresent(() => readFileSync(`/proc/${pid}/environ`).includes(mark)) ?? false;
  for (let round = 0; round < 200; round++) {
    const table = processTable();
    const doomed = new Set(table.filter(({ pid, group }) => group === leader || marked(pid)).map(({ pid }) => pid));
    for (const pid of doomed) for (const row of table) if (row.parent === pid) doomed.add(row.pid);
    sendSignal(-leader, "SIGKILL");
    for (const pid of doomed) sendSignal(pid, "SIGKILL");
    if (doomed.size === 0) return;
    await sleep(5);
  }
}

function openInstance(spec: Spec, scratch: string): Instance {
  if (spec.image) throw new Fault(`The image ${spec.image} needs a container sandbox.`);
  if (typeof spec.network === "object" && "allow" in spec.network) throw new Fault("A list of hosts needs a sandbox.");
  const folder = tempFolder(scratch);
  const places = spec.mounts
    .map((mount, index) => {
      const copy = mount.mode === "private" ? new Copy(join(folder.path, `${index}`), mount.layers) : undefined;
      return { target: mount.target, copy, path: mount.mode === "private" ? (copy as Copy).path : mount.source };
    })
    .sort((a, b) => b.target.length - a.target.length);
  const placeOf = (target: string, not?: unknown) =>
    places.find((place) => place !== not && isWithin(place.target, target));

  /** What is mounted inside a copy of some layers appears there as a link. */
  const linkInner = (outer: (typeof places)[number]): void => {
    if (!spec.mounts.some((mount) => mount.target === outer.target && "layers" in mount && mount.layers.length)) return;
    for (const inner of places.filter((place) => placeOf(place.target, place) === outer)) {
      const link = join(outer.path, relative(outer.target, inner.target));
      if (!isWithin(realPath(outer.path), realPath(dirname(link)))) continue;
      mkdirSync(dirname(link), { recursive: true });
      removeAll(link);
      symlinkSync(inner.path, link);
    }
  };

  const inTurn = takingTurns();
  let prepared = false;
  return {
    path(target) {
      const place = placeOf(target);
      return place ? join(place.path, relative(place.target, target)) : target;
    },
    layers: (target) => places.filter((place) => place.target === target).map((place) => place.path),
    exec: (command) =>
      inTurn(async () => {
        if (!prepared || !spec.keepWrites) for (const place of places) await place.copy?.reset(() => linkInner(place));
        prepared = true;
        const missing = places.find((place) => !existsSync(place.path));
        if (missing) throw new Fault(`The sandbox did not start: ${missing.path} does not exist.`);
        const mark = `HOLDTO_TREE_${randomHex()}`;
        const argv = ["/bin/sh", "-c", LAUNCH, "sh", mark, ...command.argv];
        return supervise({ ...command, argv, endAll: (pid) => endTree(pid, mark) }, command, scratch);
      }),
    [Symbol.asyncDispose]: () => inTurn(async () => folder[Symbol.dispose]()),
  };
}

/** No isolation: commands run as the user, on copies of their private mounts. */
export function noSandbox(scratch: string): Sandbox {
  return {
    name: "none",
    isolates: false,
    keepsPaths: false,
    open: async (spec) => openInstance(spec, scratch),
    privateNetwork: async () => ({ id: "host", [Symbol.asyncDispose]: async () => {} }),
  };
}
