import { copyFileSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { Copy } from "../copies.ts";
import type { Layer, Mount } from "../sandbox.ts";
import { type BwrapFeatures, trouble } from "./features.ts";
import { emptyFolder, mirror, type Placement } from "./view.ts";
import { whiteoutFolder } from "./whiteouts.ts";

type PrivateMount = Extract<Mount, { mode: "private" }>;

export type Realised = {
  placements: Placement[];
  /** The mount's present state. */
  layers: Layer[];
  copy?: Copy;
};

const SMALL_FILE_BYTES = 8 * 2 ** 20;

/** A folder of ours that holds copies of the small files at the top of `source`, and all else of it read-only. */
function writableTop(source: string, target: string, folder: string): Placement[] {
  const placements: Placement[] = [{ target, options: ["--bind", folder, target], mirrors: false }];
  for (const name of readdirSync(source)) {
    const [from, to] = [join(source, name), join(target, name)];
    const stats = ifPresent(() => lstatSync(from));
    if (stats?.isFile() && stats.size < SMALL_FILE_BYTES) {
      ifPresent(() => copyFileSync(from, join(folder, name)));
      // It stands for the host's file, so it is masked if that is to be hidden.
      placements.push({ target: to, options: [], mirrors: from === to });
    } else if (stats && !stats.isSocket()) {
      const { options, mirrors } = mirror(from);
      placements.push({ target: to, options: options.with(-1, to), mirrors: mirrors && from === to });
    }
  }
  return placements;
}

const refusals = new Map<string, Promise<string | undefined>>();

/** A job opens thousands of sandboxes on one home folder, and asks once. */
function isRefused(program: string, layer: string): Promise<string | undefined> {
  if (!refusals.has(layer)) refusals.set(layer, trouble(program, ["--overlay-src", layer, "--tmp-overlay", layer]));
  return refusals.get(layer) as Promise<string | undefined>;
}

/** Makes a private mount out of an overlay where that works, and otherwise out of a copy, using `folder`. */
export async function realise(
  { layers, target, large }: PrivateMount,
  folder: string,
  { program, overlays }: BwrapFeatures,
  keepWrites: boolean,
): Promise<Realised> {
  if (layers.length === 0 && !keepWrites) return { placements: [emptyFolder(target)], layers };
  const makeFolder = (): unknown => mkdirSync(folder, { recursive: true, mode: 0o700 });
  const [first] = layers;
  const mirrors = first === target;
  const shallow = large && typeof first === "string";
  // The kernel refuses some folders as layers, such as one that has a mount under it.
  const refused = overlays && shallow && (await isRefused(program, first));
  if (!overlays || refused || layers.length === 0) {
    makeFolder();
    if (shallow) return { placements: writableTop(first, target, folder), layers };
    const copy = new Copy(join(folder, "copy"), layers);
    return { placements: [{ target, options: ["--bind", copy.path, target], mirrors }], layers: [copy.path], copy };
  }

  if (keepWrites || layers.some((layer) => typeof layer !== "string")) makeFolder();
  const options: string[] = [];
  for (const [index, layer] of layers.entries()) {
    const path = typeof layer === "string" ? layer : await whiteoutFolder(join(folder, `${index}`), layer.remove);
    options.push("--overlay-src", path);
  }
  if (!keepWrites) return { placements: [{ target, options: [...options, "--tmp-overlay", target], mirrors }], layers };
  const [upper, work] = [join(folder, "upper"), join(folder, "work")];
  for (const path of [upper, work]) mkdirSync(path);
  options.push("--overlay", upper, work, target);
  return { placements: [{ target, options, mirrors }], layers: [...layers, upper] };
}
