// Trials that are stepped from outside.
import { openingOf, readTrial, Stepper } from "../evals/trials/stepping.ts";
import { loadPack } from "../packs/load.ts";
import type { Home } from "../store/home.ts";
import type { Listener } from "./caller.ts";
import { harnessIn } from "./harness.ts";

export async function beginTrial(
  listener: Listener,
  home: Home,
  reference: string,
  { seed, sandbox }: { seed: number; sandbox?: string },
): Promise<Stepper> {
  const loaded = await loadPack(reference, home.trees);
  return Stepper.begin(await harnessIn(listener, home, sandbox, loaded.folders), loaded, seed);
}

export async function resumeTrial(listener: Listener, home: Home, id = ""): Promise<Stepper> {
  const opening = openingOf(await readTrial(home.store, id));
  return Stepper.resume(await harnessIn(listener, home, opening.sandbox, opening.folders), opening);
}
