import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { entriesIn, entryAt } from "../../base/disk.ts";
import { ifPresent } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { SMALL_FILE_BYTES } from "../layout/private-mounts.ts";
import type { Place } from "../places.ts";

/** Fills `folder` with copies of the small files at the top of `source`, and links to all else, which is read-only. */
export function standIn(source: string, folder: string, places: Place[], hide: string[]): void {
  const hidden = hide.map(realPath);
  for (const { name } of entriesIn(source)) {
    const [from, to] = [join(source, name), join(folder, name)];
    const [real, stats] = [realPath(from), entryAt(from)];
    if (hidden.some((path) => isWithin(path, real))) continue;
    const mounted = places.find(({ mount }) => mount.target === real);
    if (!mounted && stats?.isFile() && stats.size < SMALL_FILE_BYTES) ifPresent(() => copyFileSync(from, to));
    else symlinkSync(mounted?.path ?? real, to);
  }
}
