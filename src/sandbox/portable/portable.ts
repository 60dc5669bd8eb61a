// A sandbox that can only allow and deny paths, as macOS's does. It puts nothing at another path, on Linux either.
import { Fault, messageOf } from "../../base/errors.ts";
import { openNetwork } from "../bwrap/bwrap.ts";
import { type BwrapFeatures, probeBwrap } from "../bwrap/features.ts";
import { hostLoopback } from "../none.ts";
import { openPlaced } from "../places.ts";
import type { Instance, PlainSpec, Sandbox, Unusable } from "../sandbox.ts";
import { supervise } from "../supervise.ts";
import { linuxLauncher } from "./linux.ts";
import { macosLauncher } from "./macos.ts";
import { policyFor } from "./policy.ts";
import { standIn } from "./stand-in.ts";

/** On Linux it has bubblewrap's features. Without them it is for macOS. */
export type PortableChoice = { features?: BwrapFeatures };

function openInstance(spec: PlainSpec, { features }: PortableChoice, scratch: string): Instance {
  if (spec.gpu) throw new Fault("The portable sandbox has no GPU. Use another --sandbox, or take out gpu: true.");
  return openPlaced(spec, scratch, {
    standIn: (source, folder, places) => standIn(source, folder, places, spec.hide ?? []),
    async runner(places, folder) {
      const launcher = features
        ? await linuxLauncher(features, spec, policyFor(spec, places, "linux"), folder)
        : await macosLauncher(spec, policyFor(spec, places, "darwin"), folder, scratch);
      return (command) => supervise(launcher(command), command, scratch);
    },
  });
}

export function portableSandbox(choice: PortableChoice, scratch: string): Sandbox<PlainSpec> {
  const { features } = choice;
  return {
    name: "portable",
    isolates: true,
    keepsPaths: false,
    notIsolated: features ? ["paths"] : ["loopback", "sockets", "processes", "paths"],
    open: async (spec) => openInstance(spec, choice, scratch),
    privateNetwork: features ? () => openNetwork(features) : hostLoopback,
  };
}

/** Finds out by running Node in it, as every check does. */
export async function probePortable(scratch: string): Promise<PortableChoice | Unusable> {
  const features = process.platform === "darwin" ? undefined : await probeBwrap(scratch);
  if (features && "problem" in features) return features;
  const node = { mode: "read", source: process.execPath, target: process.execPath } as const;
  try {
    await using instance = openInstance(
      { view: "host", network: "none", mounts: [node], hide: [scratch] },
      { features },
      scratch,
    );
    const argv = [process.execPath, "-e", "process.stdin.pipe(process.stdout)"];
    const { stdout, stderr } = await instance.exec({ argv, cwd: "/", env: {}, stdin: "works", timeoutSeconds: 60 });
    return stdout === "works" ? { features } : { problem: `Node does not run in sandbox-runtime (${stderr.trim()})` };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
