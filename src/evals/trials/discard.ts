import { statfsSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../../base/errors.ts";
import { removeAll } from "../../base/folders.ts";
import { writtenSince } from "../../sandbox/limits/disk.ts";
import { MB } from "../../sandbox/limits/limits.ts";

const MAX_KEPT_BYTES = 64 * MB;

/**
 * For an agent that wrote too much: removes the largest of its files, until the rest can be stored and graded, and the
 * disk has space for other trials.
 */
export function discardLargest(workspace: string, sinceMs: number): void {
  const written = [...writtenSince(workspace, sinceMs)];
  for (const { path, bytes } of written) if (!Number.isFinite(bytes)) removeAll(`${path}`);
  const files = written.filter(({ isFolder }) => !isFolder).sort((a, b) => a.bytes - b.bytes);
  const { bavail, bsize } = statfsSync(dirname(workspace));
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  let allowed = Math.min(MAX_KEPT_BYTES, (bavail * bsize + total) / 4);
  for (const { path, bytes } of files) {
    allowed -= bytes;
    if (allowed < 0) attempt(() => unlinkSync(path));
  }
}
