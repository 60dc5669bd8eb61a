import type { Digest } from "../base/hash.ts";
import type { LedgerHead, Recorded, Store } from "./store.ts";

/** One process's position in a ledger that others may append to. */
export class LedgerCursor<Event extends { type: string }> {
  /** How many events have been read, or written from here. */
  length = 0;
  readonly #store: Store;
  readonly #id: string;

  constructor(store: Store, id: string) {
    this.#store = store;
    this.#id = id;
  }

  /** Gives each event to `take` once, also when calls overlap. If that throws, the events stay unread. */
  async catchUp(take: (events: Recorded<Event>[]) => void): Promise<void> {
    const from = this.length;
    const unseen = (await this.#store.ledgers.read<Event>(this.#id, from)).slice(this.length - from);
    take(unseen);
    this.length += unseen.length;
  }

  /** Succeeds only if nothing has been appended since the last event that was read. */
  append(
    head: Pick<LedgerHead, "kind" | "topic" | "claim">,
    events: Recorded<Event>[],
    objects?: Map<Digest, Uint8Array>,
  ): ReturnType<Store["ledgers"]["append"]> {
    return this.#store.ledgers.append({ ...head, id: this.#id }, this.length, events, objects);
  }
}
