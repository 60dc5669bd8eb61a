// Time in which this process could run. A machine that sleeps, and a process that is stopped, use up no limit.
import { performance } from "node:perf_hooks";
import { timerMs } from "./concurrency.ts";
import { once } from "./once.ts";

const TICK_MS = 250;
/** An idle event loop that wakes this late was not running. */
const LATE_MS = 1000;
/** One that was inside a call may only have been blocked there, so it takes this long, or a SIGCONT, to tell. */
const BLOCKED_MS = 30_000;

const listeners = new Set<(ms: number) => void>();
/** How much of `performance.now()` was spent suspended. */
let lostMs = 0;
/** A delay that was too short to tell, for a SIGCONT that may be on its way. */
let unexplained = { ms: 0, at: 0 };

function readClocks(): { wall: number; steady: number; idle: number; cpu: number } {
  const { user, system } = process.cpuUsage();
  const { idle } = performance.eventLoopUtilization();
  return { wall: Date.now(), steady: performance.now(), idle, cpu: (user + system) / 1000 };
}

let last: ReturnType<typeof readClocks> | undefined;

function tell(ms: number): void {
  if (ms >= 1) for (const listener of [...listeners]) listener(Math.round(ms));
}

function onContinued(): void {
  noticeSuspension();
  const ms = performance.now() - unexplained.at < LATE_MS ? unexplained.ms : 0;
  unexplained = { ms: 0, at: 0 };
  lostMs += ms;
  tell(ms);
}

const startClock = once(() => {
  last = readClocks();
  setInterval(noticeSuspension, TICK_MS).unref();
  process.on("SIGCONT", onContinued);
});

/** Tells the listeners now of a suspension that has just ended. Call it before acting on what the time is. */
export function noticeSuspension(): void {
  if (!last) return;
  const [before, now] = [last, readClocks()];
  last = now;
  const passed = now.steady - before.steady;
  const late = passed - TICK_MS - (now.cpu - before.cpu);
  const wasStopped = late > 0 && (now.idle - before.idle > TICK_MS + LATE_MS || late > BLOCKED_MS);
  if (wasStopped) lostMs += late;
  else if (late > 0) unexplained = { ms: late, at: now.steady };
  // On Linux the steady clock stands still while the machine sleeps, and only the time of day shows it.
  const slept = now.wall - before.wall - passed;
  tell((wasStopped ? late : 0) + (slept > LATE_MS ? slept : 0));
}

/** `listener` gets the length of each suspension, by the time of day, before any `awakeTimeout` acts on it. */
export function onSuspension(listener: (ms: number) => void): Disposable {
  startClock();
  noticeSuspension();
  const own = (ms: number): void => listener(ms);
  listeners.add(own);
  return { [Symbol.dispose]: () => void listeners.delete(own) };
}

/** Like `performance.now()`, without the time spent suspended. */
export function awakeMs(): number {
  startClock();
  noticeSuspension();
  return performance.now() - lostMs;
}

/** Like `setTimeout`, without the time spent suspended. `ms` may be of any size. */
export function awakeTimeout(ms: number, callback: () => void): Disposable {
  const due = awakeMs() + ms;
  let timer: NodeJS.Timeout;
  const wait = (thenAct: boolean): void => {
    const left = due - awakeMs();
    if (left <= 0 && thenAct) callback();
    // A further turn of the event loop lets in a SIGCONT, and the exit of a command that ended meanwhile.
    else timer = setTimeout(wait, timerMs(left), left <= 0);
  };
  wait(false);
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
