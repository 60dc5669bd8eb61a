import { count, listSome } from "../base/text.ts";
import { collectGarbage } from "../gc/gc.ts";
import { forgetSessions } from "../sessions/forget.ts";
import { hasStore } from "../store/home.ts";
import type { Reply } from "../tools/toolset.ts";
import type { Cli } from "./cli.ts";

export type GcOptions = { olderThanDays?: number; dryRun?: boolean };

const DAY_MS = 86_400_000;

export async function gc(cli: Cli, ids: string[], { olderThanDays, dryRun = false }: GcOptions): Promise<Reply> {
  const before = olderThanDays === undefined ? undefined : new Date(Math.max(0, Date.now() - olderThanDays * DAY_MS));
  const collected =
    hasStore() || ids.length > 0
      ? await collectGarbage(await cli.referee(), { ids, before }, dryRun)
      : { removed: [], objects: 0, bytes: 0 };
  const { removed, objects, bytes } = collected;
  if (!dryRun) await forgetSessions(removed, before);
  const lines = [
    ...(removed.length > 0 ? [`${dryRun ? "Would remove" : "Removed"} ${listSome(removed, 100)}.`] : []),
    `${dryRun ? "Would free" : "Freed"} ${(bytes / 2 ** 20).toFixed(1)} MB, including ${count(objects, "stored file")}.`,
  ];
  return { text: lines.join("\n"), data: { ...collected, dryRun }, exitCode: 0 };
}
