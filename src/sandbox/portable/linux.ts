// On Linux the library drives bubblewrap, and mounts each path at its own place only.
import { Fault } from "../../base/errors.ts";
import { shellQuote } from "../../base/text.ts";
import type { BwrapFeatures } from "../bwrap/features.ts";
import { endSandbox, identityOptions, joinNetwork } from "../bwrap/launch.ts";
import { ordinaryIdFor, ordinaryPasswd } from "../bwrap/ordinary-user.ts";
import type { Command, PlainSpec } from "../sandbox.ts";
import type { Launcher } from "../supervise.ts";
import type { Policy } from "./policy.ts";
import { launchOf, paramsOf, wrapped } from "./runtime.ts";

export async function linuxLauncher(
  features: BwrapFeatures,
  spec: PlainSpec,
  policy: Policy,
  folder: string,
): Promise<(command: Command) => Launcher> {
  const { network } = spec;
  const id = ordinaryIdFor(spec);
  const linux = {
    ...paramsOf(policy),
    needsNetworkRestriction: network === "none",
    // Its filter would also cut off the referee's socket. The host's are masked by the policy.
    allowAllUnixSockets: true,
    maskedFileBinds: id ? [{ realPath: "/etc/passwd", fakePath: ordinaryPasswd(`${folder}/passwd`) }] : [],
    // There is nothing to search for in an empty folder.
    ripgrepConfig: { command: "true" },
  };
  const options = /^bwrap (.*)/s.exec(await wrapped({ linux }, folder))?.[1];
  if (!options) throw new Fault("The portable sandbox has too many paths for one command. Use --sandbox bwrap.");
  const start = [
    ...(typeof network === "string" ? [] : joinNetwork(network)),
    ...[features.program, "--as-pid-1", "--unshare-ipc", ...identityOptions(features, id)],
  ];
  const line = `${start.map(shellQuote).join(" ")} ${options}`;
  return (command) => ({ ...launchOf(line, command), endAll: endSandbox });
}
