// On macOS the library writes a profile for sandbox-exec.
import { join } from "node:path";
import { Fault } from "../../base/errors.ts";
import { isFolder, realPath } from "../../base/paths.ts";
import { markedLauncher } from "../marked.ts";
import type { Command, PlainSpec } from "../sandbox.ts";
import type { Launcher } from "../supervise.ts";
import type { Policy } from "./policy.ts";
import { launchOf, paramsOf, wrapped } from "./runtime.ts";

const DEVICES = ["null", "zero", "stdout", "stderr", "fd", "dtracehelper", "autofs_nowait"].map(
  (name) => `/dev/${name}`,
);
/** The part of a profile that follows its rules for reading. */
const AFTER_READING = "\n; File write\n";

/** The library would read such a path as a pattern, which might not match the path itself. */
function assertLiteral(policy: Policy): void {
  const path = Object.values(policy)
    .flat()
    .find((each) => /[*?[\]]/.test(each));
  if (path) throw new Fault(`The portable sandbox cannot name ${path}. Rename it to have none of * ? [ ].`);
}

export async function macosLauncher(
  { network, hostPrograms, mounts }: PlainSpec,
  policy: Policy,
  folder: string,
  scratch: string,
): Promise<(command: Command) => Launcher> {
  assertLiteral(policy);
  const ours = mounts.flatMap((mount) => (mount.mode === "read" && mount.source !== mount.target ? mount.source : []));
  // The folders above a denied path cannot be moved, so no writable folder can be swapped for a link.
  const pins = policy.allowWrite.filter(isFolder).map((path) => join(path, ".holdto-pin"));
  const macos = {
    ...paramsOf({
      ...policy,
      allowWrite: [...policy.allowWrite, ...DEVICES],
      denyWrite: [...policy.denyWrite, ...pins],
    }),
    needsNetworkRestriction: network !== "host",
    // Tests start servers, and a profile cannot tell their ports from the user's.
    allowLocalBinding: true,
    allowUnixSockets: [...policy.allowWrite, ...ours.map(realPath)],
    // The service that checks certificates. An agent has no network, but may be behind the gateway.
    enableWeakerNetworkIsolation: network === "host" || hostPrograms === true,
  };
  // The standard streams were made in `scratch`, and a program must be able to ask what they are.
  const streams = `(allow file-read-metadata (subpath ${JSON.stringify(realPath(scratch))}))`;
  const line = (await wrapped({ macos }, folder)).replace(
    AFTER_READING,
    () => `\n${streams.replaceAll("'", `'"'"'`)}${AFTER_READING}`,
  );
  return (command) => markedLauncher(launchOf(line, command));
}
