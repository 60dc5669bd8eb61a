import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Fault } from "../../base/errors.ts";
import { HOLD, hold } from "../holder.ts";
import { openLaidOut } from "../layout/instance.ts";
import type { Placement } from "../layout/view.ts";
import type { Instance, PlainSpec, PrivateNetwork, Sandbox } from "../sandbox.ts";
import { supervise } from "../supervise.ts";
import type { BwrapFeatures } from "./features.ts";
import { launcherFor } from "./launch.ts";
import { overlayer } from "./overlays.ts";
import { throughStarter } from "./starter.ts";

const ORDINARY_ID = 1000;

export const ordinaryIdFor = ({ notRoot }: PlainSpec): number | undefined =>
  process.getuid?.() === 0 && notRoot ? ORDINARY_ID : undefined;

/** Writes a list of users that has the ordinary one, and gives its path. */
export function ordinaryPasswd(folder: string): string {
  const source = join(folder, "passwd");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const entry = `agent:x:${ORDINARY_ID}:${ORDINARY_ID}::${homedir()}:/bin/sh\n`;
  writeFileSync(source, entry + readFileSync("/etc/passwd", "utf8"));
  return source;
}

function ordinaryUser(folder: string): Placement {
  return { kind: "read", source: ordinaryPasswd(folder), target: "/etc/passwd", mirrors: false };
}

async function openInstance(spec: PlainSpec, features: BwrapFeatures, scratch: string): Promise<Instance> {
  if (spec.image) throw new Fault(`The image ${spec.image} needs a container sandbox.`);
  const id = ordinaryIdFor(spec);
  return openLaidOut(spec, scratch, {
    overlay: features.overlays ? overlayer(features.program) : undefined,
    runner(laidOut, folder) {
      const placements = id ? [...laidOut, ordinaryUser(folder)] : laidOut;
      const launcher = launcherFor(features, { placements, network: spec.network, id });
      return (command) => supervise(throughStarter(launcher(command), features), command, scratch);
    },
  });
}

/** The network is that of a process, whose id is the network's. */
export function openNetwork({ program }: BwrapFeatures): Promise<PrivateNetwork> {
  const options = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/"];
  return hold("A private network", [program, ...options, "/bin/sh", "-c", HOLD], {});
}

export function bwrapSandbox(features: BwrapFeatures, scratch: string): Sandbox<PlainSpec> {
  return {
    name: "bwrap",
    isolates: true,
    keepsPaths: true,
    open: (spec) => openInstance(spec, features, scratch),
    privateNetwork: () => openNetwork(features),
  };
}
