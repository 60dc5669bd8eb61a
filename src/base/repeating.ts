import { setTimeout as sleep } from "node:timers/promises";

/** Does `work` now, and again `ms` after each time, until it is disposed of. That waits for it, and raises its failure. */
export function repeating(ms: number, work: () => Promise<unknown>): AsyncDisposable {
  const stop = new AbortController();
  const { signal } = stop;
  const loop = (async () => {
    while (!signal.aborted) {
      await work();
      await sleep(ms, undefined, { signal }).catch(() => {});
    }
  })();
  loop.catch(() => {});
  return {
    async [Symbol.asyncDispose]() {
      stop.abort();
      await loop;
    },
  };
}
