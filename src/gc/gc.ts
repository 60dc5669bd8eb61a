// Removes the runs and jobs that are asked for, and then whatever the others do not need.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { entriesIn } from "../base/disk.ts";
import { InputError } from "../base/errors.ts";
import { removeWhole } from "../base/folders.ts";
import { count } from "../base/text.ts";
import { type Referee, runFolder } from "../runs/referee.ts";
import { cacheIn, logIn } from "../store/layout.ts";
import { sweep } from "../store/leftovers.ts";
import { beAlone } from "../store/presence.ts";
import type { LedgerHead, Store } from "../store/store.ts";
import { allLedgers, chosen, type Wish, wholeOf } from "./choose.ts";
import { unreachable } from "./reachable.ts";

export type Collected = { removed: string[]; objects: number; bytes: number };

async function* eventsIn({ ledgers }: Store, heads: LedgerHead[]): AsyncGenerator<string> {
  for (const { id } of heads) {
    const events = await ledgers.read<{ type: string }>(id);
    // A trial's rollout has all the steps that were stored while it was under way.
    const isClosed = events.at(-1)?.type === "trial_closed";
    for (const event of events) if (!isClosed || event.type !== "progressed") yield JSON.stringify(event);
  }
}

function bytesUnder(folder: string): number {
  return entriesIn(folder).reduce((total, entry) => {
    const path = join(folder, entry.name);
    return total + (entry.isDirectory() ? bytesUnder(path) : (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0));
  }, 0);
}

export async function collectGarbage(referee: Referee, wish: Wish, isDry: boolean): Promise<Collected> {
  const { home, store } = referee;
  using _alone = await beAlone(home);
  await using _closed = await store.upkeep.keepOthersOut();
  const others = await store.upkeep.otherUsers();
  if (others > 0)
    throw new InputError(
      `The database has ${count(others, "connection")} from another holdto. Stop that, and try again.`,
    );
  await store.upkeep.assertSound();
  const heads = await allLedgers(referee);
  const removed = await chosen(referee, heads, wish);
  const isRemoved = (head: LedgerHead): boolean => removed.has(wholeOf(head));
  const kept = heads.filter((head) => !isRemoved(head));
  const garbage = await unreachable(store.objects, await store.upkeep.sizes(), eventsIn(store, kept));
  const folders = [cacheIn(home), ...[...removed].flatMap((id) => [runFolder(referee, id), logIn(home, id)])];
  const bytes = [...garbage.values(), ...folders.map(bytesUnder)].reduce((total, size) => total + size);
  if (!isDry) {
    // The folders go first: that makes room on a full disk, and the cache names objects.
    sweep(referee);
    for (const folder of folders) removeWhole(folder);
    await store.upkeep.remove(
      heads.filter(isRemoved).map(({ id }) => id),
      [...garbage.keys()],
    );
    await store.upkeep.compact().catch(() => {
      referee.tell({ type: "note", text: "The store could not be made smaller. It will use the freed room again." });
    });
  }
  return { removed: [...removed], objects: garbage.size, bytes };
}
