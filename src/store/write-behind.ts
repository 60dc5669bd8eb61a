// A job's trials each store a few small objects, read them back, and then record one event. This makes that one commit.
import type { Digest } from "../base/hash.ts";
import type { Store } from "./store.ts";

const MAX_HELD_BYTES = 2 ** 20;

type Held = Map<Digest, Buffer>;

const bytesIn = (objects: ReadonlyMap<Digest, Uint8Array>): number =>
  [...objects.values()].reduce((total, { length }) => total + length, 0);

/** Small objects wait for the next event, so none is ever named before it is stored. What no event follows is dropped. */
export function writingBehind(store: Store): Store {
  const [waiting, read]: [Held, Held] = [new Map(), new Map()];
  return {
    ...store,
    objects: {
      ...store.objects,
      async put(objects) {
        if (bytesIn(waiting) + bytesIn(objects) > MAX_HELD_BYTES) return store.objects.put(objects);
        for (const [digest, bytes] of objects) waiting.set(digest, Buffer.from(bytes));
      },
      async get(digests) {
        const found: Held = new Map();
        for (const digest of digests) {
          const bytes = waiting.get(digest) ?? read.get(digest);
          if (bytes) found.set(digest, bytes);
        }
        const others = digests.filter((digest) => !found.has(digest));
        if (others.length === 0) return found;
        const fetched = await store.objects.get(others);
        if (bytesIn(read) + bytesIn(fetched) > MAX_HELD_BYTES) read.clear();
        else for (const [digest, bytes] of fetched) read.set(digest, bytes);
        return new Map([...found, ...fetched]);
      },
    },
    ledgers: {
      ...store.ledgers,
      async append(head, after, events, objects = new Map()) {
        const carried = [...waiting];
        const result = await store.ledgers.append(head, after, events, new Map([...carried, ...objects]));
        if (result === "ok") for (const [digest] of carried) waiting.delete(digest);
        return result;
      },
    },
  };
}
