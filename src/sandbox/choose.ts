import { InputError } from "../base/errors.ts";
import { bwrapSandbox } from "./bwrap/bwrap.ts";
import { type BwrapFeatures, probeBwrap } from "./bwrap/features.ts";
import { type ContainerChoice, containerSandbox } from "./container/container.ts";
import { probeContainers } from "./container/probe.ts";
import { gated } from "./gateway/gated.ts";
import { noSandbox } from "./none.ts";
import { type PortableChoice, portableSandbox, probePortable } from "./portable/portable.ts";
import type { Sandbox } from "./sandbox.ts";

export const SANDBOX_NAMES = ["bwrap", "portable", "container", "none"] as const;
export type SandboxName = (typeof SANDBOX_NAMES)[number];

/** A back end and what it was found able to do: kept with a run, so that no judging has to find out again. */
export type SandboxChoice =
  | { name: "bwrap"; features: BwrapFeatures }
  | ({ name: "container" } & ContainerChoice)
  | ({ name: "portable" } & PortableChoice)
  | { name: "none"; fellBackBecause?: string };

/** Refuses a list of hosts that nothing would enforce. */
export function assertCanLimit(sandbox: string, agent: object): void {
  if (sandbox === "none" && "allowHosts" in agent)
    throw new InputError(
      "--allow-host needs a sandbox, or the agent could go round it. `holdto doctor` says how to get one.",
    );
}

/** Each gives its choice, or says why it does not work here. */
const PROBES: Record<
  Exclude<SandboxName, "none">,
  (scratch: string) => Promise<SandboxChoice | { problem: string }>
> = {
  async bwrap(scratch) {
    const features = await probeBwrap(scratch);
    return "problem" in features ? features : { name: "bwrap", features };
  },
  async portable(scratch) {
    const found = await probePortable(scratch);
    return "problem" in found ? found : { name: "portable", ...found };
  },
  async container(scratch) {
    const found = await probeContainers(scratch);
    return "problem" in found ? found : { name: "container", ...found };
  },
};

/** On Linux the portable sandbox needs bubblewrap too. */
const USUAL = process.platform === "darwin" ? (["portable"] as const) : (["bwrap", "container"] as const);

/** For a task that brings its own image. */
export const CONTAINERS_FIRST = ["container", "bwrap"] as const;

/** The named back end, or else the first of `preferred` that works. */
export async function chooseSandbox(
  name: SandboxName | undefined,
  scratch: string,
  preferred: readonly (keyof typeof PROBES)[] = USUAL,
): Promise<SandboxChoice> {
  if (name === "none") return { name };
  const problems: string[] = [];
  for (const each of name ? [name] : preferred) {
    const found = await PROBES[each](scratch);
    if (!("problem" in found)) return found;
    problems.push(found.problem);
  }
  if (name) throw new InputError(`--sandbox ${name}: ${problems[0]}. Mend that, or use --sandbox none.`);
  return { name: "none", fellBackBecause: problems.join("; ") };
}

export function openSandbox(choice: SandboxChoice, scratch: string): Sandbox {
  if (choice.name === "bwrap") return gated(bwrapSandbox(choice.features, scratch));
  if (choice.name === "container") return gated(containerSandbox(choice, scratch));
  if (choice.name === "portable") return gated(portableSandbox(choice, scratch));
  return noSandbox(scratch);
}
