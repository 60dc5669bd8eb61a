// Only one process at a time may spend a refresh token. Claude Code's lock is a folder, which its holder keeps touching.
import { lutimesSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Cleanup } from "../../base/concurrency.ts";
import { entryAt } from "../../base/disk.ts";
import { attempt, Fault } from "../../base/errors.ts";
import { lock } from "../../base/lock.ts";
import { RENEWAL_TIMEOUT_MS } from "./renew.ts";

const STALE_MS = 60_000;
const TOUCH_MS = 2000;
const WAIT_MS = 3 * RENEWAL_TIMEOUT_MS;

export const isHeld = (path: string): boolean => (entryAt(path)?.mtimeMs ?? 0) > Date.now() - STALE_MS;

/** Undefined if another has it. Follows no link, as the folder may be the agent's. */
export function tryClientLock(path: string): Disposable | undefined {
  if (!attempt(() => mkdirSync(path) ?? true)) return undefined;
  const timer = setInterval(() => attempt(() => lutimesSync(path, new Date(), new Date())), TOUCH_MS);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      attempt(() => rmdirSync(path));
    },
  };
}

/** Keeps out every other holdto, and the user's own sessions if the client has a lock. */
export async function lockLogin(folder: string, clientLock: string | undefined): Promise<AsyncDisposable> {
  const deadline = Date.now() + WAIT_MS;
  await using locks = new Cleanup();
  locks.use(await lock(join(folder, ".holdto-login.lock"), deadline));
  while (clientLock) {
    const path = join(folder, clientLock);
    if (!isHeld(path)) attempt(() => rmdirSync(path));
    const held = tryClientLock(path);
    if (held && locks.use(held)) break;
    if (Date.now() > deadline) throw new Fault(`${path} has been held for too long.`);
    await sleep(50);
  }
  return locks.move();
}
