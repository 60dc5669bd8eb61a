// Trials that are stepped from outside.

import { harnessOf } from "../evals/tasks/harness.ts";
import { openingOf, readTrial, Stepper } from "../evals/trials/stepping.ts";
import { loadPack } from "../packs/load.ts";
import type { Pack } from "../packs/pack.ts";
import type { SandboxChoice } from "../sandbox/choose.ts";
import type { Home } from "../store/home.ts";
import type { Listener } from "./caller.ts";
import { harnessIn } from "./harness.ts";

/** `sandbox` is a name, or chooses one for the pack. */
export async function beginTrial(
  listener: Listener,
  home: Home,
  reference: string,
  { seed, sandbox }: { seed: number; sandbox?: string | ((pack: Pack) => Promise<SandboxChoice>) },
): Promise<Stepper> {
  const loaded = await loadPack(reference, home.trees);
  const harness = await (typeof sandbox === "function"
    ? harnessOf(home, listener.signal, await sandbox(loaded.pack), loaded.folders)
    : harnessIn(listener, home, sandbox, loaded.folders));
  return Stepper.begin(harness, loaded, seed);
}

export async function resumeTrial(listener: Listener, home: Home, id = ""): Promise<Stepper> {
  const opening = openingOf(await readTrial(home.store, id));
  return Stepper.resume(await harnessIn(listener, home, opening.sandbox, opening.folders), opening);
}
