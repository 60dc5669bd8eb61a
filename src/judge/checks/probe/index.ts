import { DEFAULT_TIMEOUT_SECONDS, endingOf, runLine } from "../../context.ts";
import type { CheckKind } from "../kind.ts";
import { decide, observationOf, type Seen } from "../served.ts";

export const probeCheck: CheckKind<"probe", Seen> = {
  level: "black-box",
  traits: ({ probe, serve }) => ({
    command: probe,
    description: `\`${probe}\`, against \`${serve}\``,
    serve,
    runsApart: true,
  }),
  async observe({ serve, probe, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, context) {
    const { whileServing } = await import("../serving.ts");
    const served = await whileServing(context, { serve, timeoutSeconds }, async (shell, env) => {
      const exit = await runLine(shell, probe, { timeoutSeconds, env: () => env });
      const reason = `\`${probe}\` ${endingOf(exit, timeoutSeconds)}`;
      return { met: exit.code === 0, reason, output: exit.stdout, code: exit.code };
    });
    return observationOf(served);
  },
  decide,
};
