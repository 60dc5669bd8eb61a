// The user's file is the one login that all launches share. It is renewed here, under a lock, before any client would
// renew it, and every change to it is passed to the copies. What an agent's copy comes to hold is only a claim.
import { chmodSync, renameSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Cleanup } from "../../base/concurrency.ts";
import { entryAt, isWritable } from "../../base/disk.ts";
import { attempt } from "../../base/errors.ts";
import { replaceFile } from "../../base/lock.ts";
import { realPath } from "../../base/paths.ts";
import { type Fields, fields } from "../../clients/json.ts";
import { isHeld, lockLogin, tryClientLock } from "./lock.ts";
import { type LoginFolders, renewed } from "./renew.ts";
import {
  asRenewal,
  expiresSoon,
  mayBeSpent,
  readLogin,
  refreshTokenOf,
  tokenSets,
  withRefreshToken,
} from "./tokens.ts";

const POLL_MS = 500;
const RETRY_MS = 60_000;

/** When this process last tried each refresh token. A dead login, or a short-lived one, must not hold up every launch. */
const triedAt = new Map<string, number>();
const isResting = (key: string): boolean => (triedAt.get(key) ?? 0) > Date.now() - RETRY_MS;

/** Tokens in the copy that look like a renewal of those that it was given. */
type Claim = { name: string; given: Fields; tokens: Fields };

class SharedFile {
  readonly #folders: LoginFolders;
  readonly #name: string;
  readonly #part: (content: unknown) => unknown;
  /** What was last put in the copy. */
  #given: unknown;

  constructor(folders: LoginFolders, name: string, part: (content: unknown) => unknown) {
    this.#folders = folders;
    this.#name = name;
    this.#part = part;
  }

  get #path(): string {
    return realPath(join(this.#folders.folder, this.#name));
  }

  /** The name of the model's tokens among the file's. */
  get #main(): string | undefined {
    const { renewal } = this.#folders.client;
    return renewal?.file === this.#name ? `/${renewal.key}` : undefined;
  }

  /** Those whose original the user's file still holds, or has lost because the user's own client found it spent. */
  #claims(): Claim[] {
    const [copied, own] = [readLogin(join(this.#folders.copy, this.#name)), readLogin(this.#path)].map((content) =>
      tokenSets(content),
    );
    return [...tokenSets(this.#given)].flatMap(([name, given]) => {
      const [tokens, current] = [asRenewal(given, copied?.get(name)), own?.get(name)];
      // Gemini's login is the whole of its file. Google's refresh tokens last, so the user's own goes on working.
      if (name === "") return [];
      return tokens && current && ["", refreshTokenOf(given)].includes(refreshTokenOf(current))
        ? [{ name, given, tokens }]
        : [];
    });
  }

  /** Passes a change in the user's file on to the copy. */
  passOn(): void {
    const content = readLogin(this.#path);
    const part = content === undefined ? undefined : this.#part(content);
    if (part === undefined || JSON.stringify(part) === JSON.stringify(this.#given)) return;
    const [next, given, copy] = [structuredClone(part), tokenSets(this.#given), join(this.#folders.copy, this.#name)];
    const sets = tokenSets(next);
    // The user's client blanks tokens that it finds spent, and the copy may hold their renewal.
    if (
      [...sets].some(([name, tokens]) => !refreshTokenOf(tokens) && refreshTokenOf(given.get(name))) &&
      this.#claims().length > 0
    )
      return;
    for (const { name, tokens } of this.#claims()) Object.assign(sets.get(name) ?? {}, tokens);
    const partial = join(this.#folders.scratch, this.#name);
    writeFileSync(partial, JSON.stringify(next), { mode: 0o600 });
    // In a container it belongs to another user than the agent.
    if (entryAt(copy)?.isFile()) chmodSync(partial, 0o600 | ((entryAt(copy)?.mode ?? 0) & 0o066));
    renameSync(partial, copy);
    this.#given = part;
  }

  #isDue(): boolean {
    const tokens = tokenSets(readLogin(this.#path)).get(this.#main ?? "?");
    return !!tokens && !!refreshTokenOf(tokens) && expiresSoon(tokens) && !isResting(this.#path);
  }

  #save(change: (content: unknown) => unknown): void {
    const content = readLogin(this.#path);
    if (content === undefined) return;
    const text = JSON.stringify(change(content), null, 2);
    try {
      replaceFile(this.#path, text);
    } catch {
      // A file that is mounted by itself, as in a container, cannot be replaced.
      writeFileSync(this.#path, text);
    }
    this.passOn();
  }

  /** Saves what the provider gives for these tokens, unless the user has logged in or out meanwhile. */
  async #renew(tokens: Fields, isTrusted: boolean): Promise<boolean> {
    const current = (): Fields | undefined => tokenSets(readLogin(this.#path)).get(this.#main ?? "?");
    const before = refreshTokenOf(current());
    const file = await renewed(this.#folders, fields(readLogin(this.#path)), tokens, isTrusted);
    if (file && current() && ["", before].includes(refreshTokenOf(current())))
      this.#save((content) => ({ ...fields(content), ...file }));
    return file !== undefined;
  }

  async #take({ name, given, tokens }: Claim): Promise<void> {
    if (name === this.#main) {
      // Only spending a refresh token shows that it works. Nothing else that the agent wrote is shown to the client.
      if (await this.#renew(withRefreshToken(given, refreshTokenOf(tokens)), false)) return;
      if (mayBeSpent(given) && (await this.#renew(given, true))) return;
    }
    // The provider cannot be asked. To drop a true renewal would log the user out, so a likely one is taken.
    if (!mayBeSpent(given) || !this.#claims().some((claim) => claim.name === name)) return;
    const backup = `${join(this.#folders.folder, this.#name)}.backup-holdto`;
    if (!this.#isBackedUp) replaceFile(backup, JSON.stringify(readLogin(this.#path), null, 2));
    this.#isBackedUp = true;
    this.#save((content) => Object.assign(tokenSets(content).get(name) ?? {}, tokens) && content);
  }
  #isBackedUp = false;

  /** `isLast`: the launch is over, so a claim is settled now or never, and nothing else need be renewed. */
  async renew(isLast: boolean): Promise<void> {
    const { client, folder, copy } = this.#folders;
    const claims = (): Claim[] => this.#claims().filter(({ name }) => isLast || !isResting(copy + name));
    const isDue = (): boolean => !isLast && this.#isDue();
    // A renewal that could not be saved would log the user out.
    if ((claims().length === 0 && !isDue()) || !isWritable(this.#path)) return;
    await using _lock = await lockLogin(folder, client.renewal?.lock);
    for (const claim of claims()) {
      await this.#take(claim);
      if (this.#claims().some(({ name }) => name === claim.name)) triedAt.set(copy + claim.name, Date.now());
    }
    if (!isDue()) return;
    triedAt.set(this.#path, Date.now());
    await this.#renew(tokenSets(readLogin(this.#path)).get(this.#main ?? "?") ?? {}, true);
  }
}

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
