// `gc` must be alone: what another process has stored, and not yet recorded, looks like garbage.
import { readdirSync, readlinkSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { InputError, ifPresent } from "../base/errors.ts";
import { ownerOf, sweepTempFolders, tempName } from "../base/folders.ts";
import { lock } from "../base/lock.ts";
import { isAlive, ownTag } from "../base/processes.ts";
import { listSome } from "../base/text.ts";

const GC_WAIT_MS = 3_600_000;

export const presenceIn = (home: string): string => join(home, "open");
const gcLockIn = (home: string): string => join(home, "gc.lock");

function makeMark(home: string): string | undefined {
  try {
    const mark = tempName(presenceIn(home));
    symlinkSync(ownTag(), mark);
    return mark;
  } catch {
    // A folder that is full or read-only can still be read.
    return undefined;
  }
}

/** Says that this process has the store open, and waits for any `gc` that did not see that. */
export async function arrive(home: string): Promise<Disposable> {
  const mark = makeMark(home);
  if (ifPresent(() => readlinkSync(gcLockIn(home))))
    (await lock(gcLockIn(home), Date.now() + GC_WAIT_MS))[Symbol.dispose]();
  return { [Symbol.dispose]: () => mark && ifPresent(() => unlinkSync(mark)) };
}

/** Until it is disposed of, other processes wait to open the store. Rejects if one has it open now. */
export async function beAlone(home: string): Promise<Disposable> {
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
