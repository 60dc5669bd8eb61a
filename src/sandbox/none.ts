import { Fault } from "../base/errors.ts";
import type { Limits } from "./limits/limits.ts";
import { markedLauncher } from "./marked.ts";
import { openPlaced, writablePlaces } from "./places.ts";
import type { Instance, PrivateNetwork, Sandbox, Spec } from "./sandbox.ts";
import { supervise } from "./supervise.ts";

const BEGIN = ["/bin/sh", "-c", 'echo >&3 || exit; exec "$@" 3>&-', "sh"];

function openInstance(spec: Spec, scratch: string, limits?: Limits): Instance {
  if (typeof spec.network === "object" && "allow" in spec.network) throw new Fault("A list of hosts needs a sandbox.");
  return openPlaced(spec, scratch, {
    async runner(places) {
      const caps = limits && { limits, folders: writablePlaces(places) };
      return (command) =>
        supervise(markedLauncher({ ...command, argv: [...BEGIN, ...command.argv] }), command, scratch, caps);
    },
  });
}

/** The private network of a back end that has none. */
export const hostLoopback = async (): Promise<PrivateNetwork> => ({
  id: "host",
  [Symbol.asyncDispose]: async () => {},
});

/** No isolation: commands run as the user, on copies of their private mounts. */
export function noSandbox(scratch: string, limits?: Limits): Sandbox {
  return {
    name: "none",
    isolates: false,
    keepsPaths: false,
    notIsolated: ["files", "network", "loopback", "sockets", "processes", "paths"],
    open: async (spec) => openInstance(spec, scratch, limits),
    privateNetwork: hostLoopback,
  };
}
