import type { Run } from "./ledger.ts";

export const WATCH_MS = 250;

/** Aborts when the owner cancels the run from another process, or interrupts this one. */
export function watchOwner(run: Run): Disposable & { signal: AbortSignal } {
  const cancelled = new AbortController();
  const look = async (): Promise<void> => {
    if ((await run.refresh()).status === "cancelled") cancelled.abort();
  };
  const timer = setInterval(() => look().catch((error: unknown) => cancelled.abort(error)), WATCH_MS);
  return {
    signal: AbortSignal.any([cancelled.signal, run.referee.signal]),
    [Symbol.dispose]: () => clearInterval(timer),
  };
}
