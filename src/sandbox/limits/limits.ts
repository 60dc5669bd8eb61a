// The caps on what one command, with all that it starts, may use.
import { availableParallelism, totalmem } from "node:os";
import { InputError } from "../../base/errors.ts";
import { once } from "../../base/once.ts";

/** `processes` counts threads too, as the kernel does. */
export type Limits = { memoryMb: number; processes: number; diskMb: number };

/** `reason` is a sentence with no subject and no full stop, as in "used more than 512 MB of memory (…)". */
export type LimitHit = { name: keyof Limits; reason: string };

export const MB = 2 ** 20;
const MAX_MB = 2 ** 30;

const KINDS: Record<keyof Limits, { flag: string; most: number; past: string }> = {
  memoryMb: { flag: "--max-memory-mb", most: MAX_MB, past: "used more than # MB of memory" },
  // The kernel's own limit.
  processes: { flag: "--max-processes", most: 2 ** 22, past: "started more than # processes and threads" },
  diskMb: { flag: "--max-disk-mb", most: MAX_MB, past: "wrote more than # MB of files" },
};

/** The caps as flags and a budget name them. */
export const CAP_KEYS = { maxMemoryMb: "memoryMb", maxProcesses: "processes", maxDiskMb: "diskMb" } as const;
export type Caps = Partial<Record<keyof typeof CAP_KEYS, number>>;
export const CAPS = Object.keys(CAP_KEYS) as (keyof Caps)[];

export const flagOfCap = (cap: keyof Caps): string => KINDS[CAP_KEYS[cap]].flag;

export const limitsOf = (caps: Caps): Partial<Limits> =>
  checkedLimits(Object.fromEntries(CAPS.map((cap) => [CAP_KEYS[cap], caps[cap]])));

export function hitOf(name: keyof Limits, limits: Limits): LimitHit {
  const { flag, past } = KINDS[name];
  return { name, reason: `${past.replace("#", `${limits[name]}`)} (the limit is set by ${flag})` };
}

export const FILLED_DISK: LimitHit = {
  name: "diskMb",
  reason: `nearly filled the disk (it has less free space than ${KINDS.diskMb.flag} allows)`,
};

/** Half of the memory, but up to three quarters of a small machine's. */
export const defaultLimits = once((): Limits => {
  const machineMb = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / MB;
  return {
    memoryMb: Math.floor(Math.max(machineMb / 2, Math.min(8192, machineMb * 0.75))),
    processes: Math.max(4096, 256 * availableParallelism()),
    diskMb: 32_768,
  };
});

/** Those of `given` that are set. Rejects one that is not a positive whole number. */
export function checkedLimits(given: Partial<Limits> = {}): Partial<Limits> {
  const checked: Partial<Limits> = {};
  for (const name of Object.keys(KINDS) as (keyof Limits)[]) {
    const [value, { flag, most }] = [given[name], KINDS[name]];
    if (value === undefined) continue;
    if (!Number.isInteger(value) || value < 1 || value > most)
      throw new InputError(`${flag} is ${value}. Give a whole number from 1 to ${most}.`);
    checked[name] = value;
  }
  return checked;
}
