import { InputError } from "../base/errors.ts";
import { bwrapSandbox } from "./bwrap/bwrap.ts";
import { type BwrapFeatures, probeBwrap } from "./bwrap/features.ts";
import { gated } from "./gateway/gated.ts";
import { noSandbox } from "./none.ts";
import type { Sandbox } from "./sandbox.ts";

export const SANDBOX_NAMES = ["bwrap", "none"] as const;
export type SandboxName = (typeof SANDBOX_NAMES)[number];

/** A back end and what it was found able to do: kept with a run, so that no judging has to find out again. */
export type SandboxChoice = { name: "bwrap"; features: BwrapFeatures } | { name: "none"; fellBackBecause?: string };

/** Refuses a list of hosts that nothing would enforce. */
export function assertCanLimit(sandbox: string, agent: object): void {
  if (sandbox === "none" && "allowHosts" in agent)
    throw new InputError(
      "--allow-host needs a sandbox, or the agent could go round it. `holdto doctor` says how to get one.",
    );
}

/** The named back end, or else the best one that works. */
export async function chooseSandbox(name: SandboxName | undefined, scratch: string): Promise<SandboxChoice> {
  if (name === "none") return { name };
  const features = await probeBwrap(scratch);
  if (!("problem" in features)) return { name: "bwrap", features };
  if (name) throw new InputError(`--sandbox ${name}: ${features.problem}. Mend that, or use --sandbox none.`);
  return { name: "none", fellBackBecause: features.problem };
}

export function openSandbox(choice: SandboxChoice, scratch: string): Sandbox {
  return choice.name === "bwrap" ? gated(bwrapSandbox(choice.features, scratch)) : noSandbox(scratch);
}
