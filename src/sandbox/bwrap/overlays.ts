import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Overlayer } from "../layout/private-mounts.ts";
import { trouble } from "./features.ts";
import { whiteoutFolder } from "./whiteouts.ts";

const refusals = new Map<string, Promise<string | undefined>>();

/** The kernel refuses some folders as layers, such as one that has a mount under it. A job opens thousands of sandboxes on one home folder, and asks once. */
export function isRefused(program: string, layer: string): Promise<string | undefined> {
  if (!refusals.has(layer)) refusals.set(layer, trouble(program, ["--overlay-src", layer, "--tmp-overlay", layer]));
  return refusals.get(layer) as Promise<string | undefined>;
}

export function overlayer(program: string): Overlayer {
  return async ({ layers, target, large }, folder, keepWrites) => {
    const [first] = layers;
    if (large && typeof first === "string" && (await isRefused(program, first))) return undefined;
    if (keepWrites || layers.some((layer) => typeof layer !== "string"))
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    const paths: string[] = [];
    for (const [index, layer] of layers.entries())
      paths.push(typeof layer === "string" ? layer : await whiteoutFolder(join(folder, `${index}`), layer.remove));
    const upper = keepWrites ? { path: join(folder, "upper"), work: join(folder, "work") } : undefined;
    for (const path of Object.values(upper ?? {})) mkdirSync(path);
    return {
      placements: [{ kind: "overlay", layers: paths, upper, target, mirrors: first === target }],
      layers: upper ? [...layers, upper.path] : layers,
    };
  };
}
