// For a caller that must know of a limit that was hit, whichever of its commands hit it and whatever was made of that.
import type { Exit, Sandbox } from "../sandbox.ts";
import type { LimitHit } from "./limits.ts";

type OnHit = (hit: LimitHit) => void;

export function reportingExec<C, T extends { exec(command: C): Promise<Exit> }>(
  runner: T & { exec(command: C): Promise<Exit> },
  onHit: OnHit,
): T {
  return {
    ...runner,
    async exec(command: C) {
      const exit = await runner.exec(command);
      if (exit.limit) onHit(exit.limit);
      return exit;
    },
  };
}

export function reportingLimits(sandbox: Sandbox, onHit: OnHit): Sandbox {
  return { ...sandbox, open: async (spec) => reportingExec(await sandbox.open(spec), onHit) };
}
