import { join } from "node:path";
import { entryAt, filesUnder } from "../base/disk.ts";
import type { Mount, Sandbox } from "./sandbox.ts";

const MAX_COPIED_FILES = 50_000;
const MAX_COPIED_BYTES = 2 ** 30;

function isQuickToCopy(folder: string): boolean {
  const { paths, complete } = filesUnder(folder, MAX_COPIED_FILES);
  return complete && paths.reduce((sum, path) => sum + (entryAt(join(folder, path))?.size ?? 0), 0) <= MAX_COPIED_BYTES;
}

/** A host folder at its own path, whose writes are discarded. Without overlays, a very large one is mostly read-only. */
export function throwAwayView(folder: string, { keepsPaths, hasOverlays }: Sandbox): Mount {
  const isCopied = keepsPaths && !hasOverlays && isQuickToCopy(folder);
  return { mode: "private", layers: [folder], target: folder, large: !isCopied };
}
