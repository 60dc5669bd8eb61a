import { InputError } from "../base/errors.ts";
import { bwrapSandbox } from "./bwrap/bwrap.ts";
import { type BwrapFeatures, probeBwrap } from "./bwrap/features.ts";
import { type ContainerChoice, containerSandbox } from "./container/container.ts";
import { probeContainers } from "./container/probe.ts";
import { gated } from "./gateway/gated.ts";
import { noSandbox } from "./none.ts";
import { type PortableChoice, portableSandbox, probePortable } from "./portable/portable.ts";
import type { Sandbox, Unusable } from "./sandbox.ts";

export const SANDBOX_NAMES = ["bwrap", "portable", "container", "none"] as const;
export type SandboxName = (typeof SANDBOX_NAMES)[number];

/** A back end and what it was found able to do: kept with a run, so that no judging has to find out again. */
export type SandboxChoice =
  | { name: "bwrap"; features: BwrapFeatures }
  | ({ name: "container" } & ContainerChoice)
  | ({ name: "portable" } & PortableChoice)
  /** Only the demo, and a run that 0.1.0 stored, can have fallen back. */
  | { name: "none"; fellBackBecause?: string };

/** Refuses a list of hosts that nothing would enforce. */
export function assertCanLimit(sandbox: string, agent: object): void {
  if (sandbox === "none" && "allowHosts" in agent)
    throw new InputError(
      "--allow-host needs a sandbox, or the agent could go round it. `holdto doctor` says how to get one.",
    );
}

/** Each gives its choice, or says why it does not work here. */
const PROBES: Record<Exclude<SandboxName, "none">, (scratch: string) => Promise<SandboxChoice | Unusable>> = {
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

type Preferred = readonly (keyof typeof PROBES)[];

/** The first of `preferred` that works, or else why none does. */
export async function findSandbox(scratch: string, preferred: Preferred = USUAL): Promise<SandboxChoice | Unusable> {
  const failed: Unusable[] = [];
  for (const each of preferred) {
    const found = await PROBES[each](scratch);
    if (!("problem" in found)) return found;
    failed.push(found);
  }
  return { problem: failed.map(({ problem }) => problem).join("; "), fix: failed.find(({ fix }) => fix)?.fix };
}

export const problemAndFix = ({ problem, fix }: Unusable): string => [`${problem}.`, fix].filter(Boolean).join("\n");

/**
 * The named back end, or else the first of `preferred` that works. It is `none` only by name, for checks as for agents,
 * since a check runs what an agent wrote.
 */
export async function chooseSandbox(
  name: SandboxName | undefined,
  scratch: string,
  preferred?: Preferred,
): Promise<SandboxChoice> {
  if (name === "none") return { name };
  const found = await findSandbox(scratch, name ? [name] : preferred);
  if (!("problem" in found)) return found;
  throw new InputError(
    `${name ? `--sandbox ${name}` : "No sandbox works here"}: ${problemAndFix(found)}\nTo go without one, and give the agent and its code all your rights, add --sandbox none.`,
  );
}

export function openSandbox(choice: SandboxChoice, scratch: string): Sandbox {
  if (choice.name === "bwrap") return gated(bwrapSandbox(choice.features, scratch));
  if (choice.name === "container") return gated(containerSandbox(choice, scratch));
  if (choice.name === "portable") return gated(portableSandbox(choice, scratch));
  return noSandbox(scratch);
}
