// `gc` must be alone: what another process has stored, and not yet recorded, looks like garbage.

import { readdirSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { entriesIn, isWritable, linkAt } from "../base/disk.ts";
import { attempt, Fault, InputError, ifPresent } from "../base/errors.ts";
import { ownerOf, sweepTempFolders, tempName } from "../base/folders.ts";
import { lock } from "../base/lock.ts";
import { once } from "../base/once.ts";
import { isAlive, ownTag } from "../base/processes.ts";
import { listSome } from "../base/text.ts";

const GC_WAIT_MS = 3_600_000;

const presenceIn = (home: string): string => join(home, "open");
const gcLockIn = (home: string): string => join(home, "gc.lock");

/** From another namespace, such as an agent client's sandbox, a living process looks dead. */
const namespace = once((): string => linkAt("/proc/self/ns/pid") ?? "host");

/** A process that is killed leaves its marks. `run` names a run whose folder is in place before its ledger is. */
export function makeMark(home: string, run?: string): Disposable {
  // A folder that is full or read-only can still be read.
  const mark = attempt(() => {
    const path = tempName(presenceIn(home)) + (run ? `-${run}` : "");
    symlinkSync(namespace(), path);
    return path;
  });
  return { [Symbol.dispose]: () => void (mark && attempt(() => unlinkSync(mark))) };
}

export function marksOfKilled(home: string): { path: string; tag: string; run?: string }[] {
  return entriesIn(presenceIn(home)).flatMap(({ name }) => {
    const [path, tag] = [join(presenceIn(home), name), ownerOf(name)];
    const isKilled = tag && !isAlive(tag) && linkAt(path) === namespace();
    return isKilled ? { path, tag, run: /run_[a-z0-9]+$/.exec(name)?.[0] } : [];
  });
}

/** Says that this process has the store open, and waits for any `gc` that did not see that. */
export async function arrive(home: string): Promise<Disposable> {
  const mark = makeMark(home);
  if (linkAt(gcLockIn(home)) && isWritable(home))
    (await lock(gcLockIn(home), Date.now() + GC_WAIT_MS))[Symbol.dispose]();
  return mark;
}

/** Until it is disposed of, other processes wait to open the store. Rejects if one has it open now. */
export async function beAlone(home: string): Promise<Disposable> {
  if (!isWritable(home)) throw new Fault(`${home} cannot be written, so nothing can be freed. Make it writable.`);
  const turn = await lock(gcLockIn(home), Date.now() + GC_WAIT_MS);
  sweepTempFolders(presenceIn(home));
  const tags = (ifPresent(() => readdirSync(presenceIn(home))) ?? []).flatMap((name) => ownerOf(name) ?? []);
  const others = [...new Set(tags)].filter((tag) => tag !== ownTag() && isAlive(tag));
  if (others.length === 0) return turn;
  turn[Symbol.dispose]();
  throw new InputError(
    `Another holdto has the store open (process ${listSome(others.map((tag) => tag.split(".")[0] as string))}). Let runs and jobs end, close the dashboard and your agent's sessions, and try again.`,
  );
}
