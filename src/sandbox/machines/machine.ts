// A machine is a sandbox for a task that brings its own system. Its whole file system can be written to and lasts
// from one command to the next, and so does whatever a command leaves running.
import type { HostMount } from "../layout/instance.ts";
import type { Command, Exit } from "../sandbox.ts";

export type Image = {
  id: string;
  env: Record<string, string>;
  workdir: string;
  user?: string;
  entrypoint: string[];
  /** How it differs from what was asked for. */
  notes: string[];
};

/** A folder with a Dockerfile in it, whose content `digest` names; or an image in a registry. */
export type ImageSource = { folder: string; digest: string; label: string } | { name: string };

export type MachineSpec = {
  mounts: HostMount[];
  /** Its network is its own in any case. Without this, it has only loopback. */
  online: boolean;
  cpus?: number;
  memoryMb?: number;
  gpu?: boolean;
};

export interface Machine extends AsyncDisposable {
  /** As `user`, or else as the image's. Rejects with a Fault only if the command never started. */
  exec(command: Command & { user?: string }): Promise<Exit>;
  /**
   * A machine on a copy of this one's files and on the same network, with `mounts` in place of its own. No process of
   * either can see the other's processes or mounts. It must be closed first.
   */
  fork(mounts: HostMount[]): Promise<Machine>;
}

export interface Machines {
  /** Whether a machine can be `online`, have more users than one, and be held to its CPUs and memory. */
  areContainers: boolean;
  /** Throws an InputError if this back end cannot build it. */
  vet?(source: ImageSource): unknown;
  /** Rejects with a Fault when the build fails. */
  build(source: ImageSource, seconds: number, signal: AbortSignal): Promise<Image>;
  start(image: Image, spec: MachineSpec): Promise<Machine>;
}
