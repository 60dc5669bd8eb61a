// Private mounts for back ends, or hosts, that have no overlays.
import { lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../base/errors.ts";
import { copyAll, removeAll } from "../base/folders.ts";
import { isRealFolder, parentsOf } from "../base/paths.ts";
import type { Layer } from "./sandbox.ts";

/** Lays `source` over `target` as an overlay would: folders merge, all else replaces, and no link is followed. */
async function layOver(source: string, target: string): Promise<void> {
  if (isRealFolder(source) && isRealFolder(target)) {
    for (const name of readdirSync(source)) await layOver(join(source, name), join(target, name));
  } else {
    removeAll(target);
    await copyAll(source, target);
  }
}

/** A change of any kind to anything under `path` changes this, because nothing can set a file's ctime. */
function stamp(path: string): string {
  const stats = ifPresent(() => lstatSync(path, { bigint: true }));
  const names = stats?.isDirectory() ? (ifPresent(() => readdirSync(path)) ?? []) : [];
  return `${stats?.ino}:${stats?.ctimeNs}:${stats?.size}(${names.map((name) => stamp(join(path, name)))})`;
}

/** Layers, merged into a real folder. */
export class Copy {
  readonly path: string;
  readonly #layers: Layer[];
  #stamp: string | undefined;

  constructor(path: string, layers: Layer[]) {
    this.path = path;
    this.#layers = layers;
  }

  /** Makes the folder, or makes it again if a command has changed it. `finish` adds to a new one. */
  async reset(finish?: () => void): Promise<void> {
    if (this.#stamp !== undefined && this.#stamp === stamp(this.path)) return;
    removeAll(this.path);
    if (typeof this.#layers[0] !== "string") mkdirSync(this.path);
    for (const layer of this.#layers) {
      if (typeof layer === "string") await layOver(layer, this.path);
      else {
        for (const path of layer.remove) {
          if (parentsOf(path).every((parent) => isRealFolder(join(this.path, parent))))
            removeAll(join(this.path, path));
        }
      }
    }
    finish?.();
    this.#stamp = stamp(this.path);
  }
}
