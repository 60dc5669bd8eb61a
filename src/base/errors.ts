/** Bad usage or input, or a step out of order. The message names the cause and the mend. */
export class InputError extends Error {
  readonly exitCode = 2;
}

/** The id is well formed, and names nothing. */
export class NotFound extends InputError {}

/** Something on our side broke: a sandbox, the store, a service. Never the candidate's doing. */
export class Fault extends Error {
  readonly exitCode = 5;
}

/** A pack's own code broke, and would again. */
export class PackFault extends Fault {}

/** For any of those. Each bundle has classes of its own, so `instanceof` does not hold between them. */
export function exitCodeOfError(error: unknown): number | undefined {
  const code = error instanceof Error && "exitCode" in error ? error.exitCode : undefined;
  return code === 2 || code === 5 ? code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** The value, or undefined when the file system refuses: the path is gone, or is not what it was. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    // macOS answers EPERM for what its sandbox or its privacy settings keep from us.
    if (["ENOENT", "ENOTDIR", "EISDIR", "EACCES", "EPERM", "ELOOP", "ESRCH", "EINVAL"].includes(codeOf(error) ?? ""))
      return;
    throw error;
  }
}

/** The value, or undefined on any failure: for work that only saves time. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
