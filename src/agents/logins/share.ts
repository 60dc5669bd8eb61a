// Keeps the logins in an agent's copy of a client's folder in step with the user's, for one launch.
import { watch } from "node:fs";
import { join } from "node:path";
import type { Cleanup } from "../../base/concurrency.ts";
import { entryAt } from "../../base/disk.ts";
import { attempt } from "../../base/errors.ts";
import { isHeld, tryClientLock } from "./lock.ts";
import type { LoginFolders } from "./renew.ts";
import { SharedFile } from "./shared-file.ts";

const POLL_MS = 500;

/** Puts the agent's part of each of these files in the copy, and keeps both in step until `cleanup`. */
export async function shareLogins(
  folders: LoginFolders,
  parts: ReadonlyMap<string, (content: unknown) => unknown>,
  cleanup: Cleanup,
): Promise<void> {
  const { client, folder, copy } = folders;
  if (![...parts.keys()].some((name) => entryAt(join(folder, name)))) return;
  const files = [...parts].map(([name, part]) => new SharedFile(folders, name, part));
  const lock = client.renewal?.lock;
  let copyLock: Disposable | undefined;

  // While anyone renews, the agent's client finds its own lock taken. So it waits, and then reads the new login.
  function passOn(): void {
    const isRenewing = lock !== undefined && isHeld(join(folder, lock));
    if (isRenewing) copyLock ??= tryClientLock(join(copy, lock));
    for (const file of files) attempt(() => file.passOn());
    if (isRenewing) return;
    copyLock?.[Symbol.dispose]();
    copyLock = undefined;
  }

  // The user's folder may be read-only, as in a container. The agent's work stands all the same.
  async function renew(isLast = false): Promise<void> {
    for (const file of files) await file.renew(isLast).catch(() => {});
  }

  await renew();
  passOn();
  let renewing: Promise<void> | undefined;
  const timer = setInterval(() => {
    passOn();
    renewing ??= renew().finally(() => {
      renewing = undefined;
    });
  }, POLL_MS);
  const watcher = attempt(() =>
    watch(folder, (_event, name) => (name === lock || parts.has(name ?? "")) && passOn()).on("error", () => {}),
  );
  cleanup.defer(async () => {
    clearInterval(timer);
    watcher?.close();
    await renewing;
    await renew(true);
    copyLock?.[Symbol.dispose]();
  });
}
