// What `eval` and `worker` share, as the two processes that play trials.
import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { DenialWatch } from "../../agents/sandbox/denials.ts";
import type { JobSpec } from "../../evals/jobs/records.ts";
import type { Harness } from "../../evals/tasks/harness.ts";
import { storedPack } from "../../packs/pack.ts";
import type { Home } from "../../store/home.ts";
import { harnessIn, type Terminal } from "./harness.ts";

export const usualConcurrency = (): number => Math.min(4, availableParallelism());

/**
 * Starting a process costs in proportion to this one's memory, and a long job starts thousands. A short one is better
 * off without this, since V8 refuses all kept bytecode once a flag has changed.
 */
export function keepMemorySmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
  // Most of a trial's code runs a few times a trial, and would cost more to optimise than that saves.
  setFlagsFromString("--interrupt-budget=2000000");
}

export async function harnessFor(terminal: Terminal, home: Home, { sandbox, packs, caps }: JobSpec): Promise<Harness> {
  const folders = packs.flatMap((pack) => pack.folders);
  let wantsImage = false;
  for (const { version } of packs) wantsImage ||= (await storedPack(version, home.trees)).harbor !== undefined;
  const denials = new DenialWatch(({ text }) => terminal.display.say(text, "yellow"));
  return {
    ...(await harnessIn(terminal, home, sandbox, folders, wantsImage, caps)),
    onDenied: (denial) => denials.tell([denial]),
  };
}
