import { copyFileSync, lstatSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { Copy } from "../copies.ts";
import type { Layer, Mount } from "../sandbox.ts";
import { emptyFolder, type Placement } from "./view.ts";

export type PrivateMount = Extract<Mount, { mode: "private" }>;

export type Realised = {
  placements: Placement[];
  /** The mount's present state. */
  layers: Layer[];
  copy?: Copy;
};

/** Makes a private mount out of an overlay, using `folder`. Undefined where that does not work. */
export type Overlayer = (mount: PrivateMount, folder: string, keepWrites: boolean) => Promise<Realised | undefined>;

export const SMALL_FILE_BYTES = 8 * 2 ** 20;

/** A folder of ours that holds copies of the small files at the top of `source`, and all else of it read-only. */
function writableTop(source: string, target: string, folder: string): Placement[] {
  const placements: Placement[] = [{ kind: "write", source: folder, target, mirrors: false }];
  for (const name of readdirSync(source)) {
    const [from, to] = [join(source, name), join(target, name)];
    const stats = ifPresent(() => lstatSync(from));
    if (stats?.isSymbolicLink()) symlinkSync(readlinkSync(from), join(folder, name));
    else if (stats?.isFile() && stats.size < SMALL_FILE_BYTES) {
      ifPresent(() => copyFileSync(from, join(folder, name)));
      // It stands for the host's file, so it is masked if that is to be hidden.
      placements.push({ kind: "copied", target: to, mirrors: from === to });
    } else if (stats && !stats.isSocket()) {
      placements.push({ kind: "read", source: from, target: to, mirrors: from === to });
    }
  }
  return placements;
}

/** Makes a private mount out of an overlay where that works, and otherwise out of a copy, using `folder`. */
export async function realise(
  mount: PrivateMount,
  folder: string,
  keepWrites: boolean,
  overlay?: Overlayer,
): Promise<Realised> {
  const { layers, target, large } = mount;
  const [first] = layers;
  if (first === undefined && !keepWrites) return { placements: [emptyFolder(target)], layers };
  const overlaid = first === undefined ? undefined : await overlay?.(mount, folder, keepWrites);
  if (overlaid) return overlaid;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (large && typeof first === "string") return { placements: writableTop(first, target, folder), layers };
  const copy = new Copy(join(folder, "copy"), layers);
  const placement: Placement = { kind: "write", source: copy.path, target, mirrors: first === target };
  return { placements: [placement], layers: [copy.path], copy };
}
