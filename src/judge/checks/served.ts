// The kinds of check that try a running server, or a built-in proof. Each is loaded only when it runs.
import type { BrowserCheck, BuiltinCheck, ProbeCheck } from "../../contract/contract.ts";
import { DEFAULT_TIMEOUT_SECONDS, endingOf } from "../site.ts";
import { COMMAND_ITEM } from "./command.ts";
import { type CheckKind, type Observation, partialScore } from "./kind.ts";
import type { Served } from "./serving.ts";

type Seen = Observation & Pick<Served, "met" | "screenshot">;

function observationOf({ met, reason, output, code, screenshot, done = 0 }: Served, steps = 0): Seen {
  const item = (passed: boolean) => ({ status: passed ? "pass" : "fail" }) as const;
  const items = new Map(Array.from({ length: steps }, (_, at) => [`step ${at + 1}`, item(at < done)]));
  return { items: items.set(COMMAND_ITEM, item(met)), code, ending: reason, output, met, screenshot };
}

const common: Pick<CheckKind<never, Seen>, "level" | "excuses" | "decide"> = {
  level: "black-box",
  excuses: () => [],
  decide(_check, { met, ending: reason, output, items, screenshot }, { roll }) {
    if (met) return { outcome: "met", score: 1, reason, failures: [], output, screenshot };
    const passing = [...items.values()].filter(({ status }) => status === "pass").length;
    const atFreeze = roll.filter(([, status]) => status === "pass").length;
    const score = partialScore(passing, atFreeze, roll.length - atFreeze);
    return { outcome: "unmet", score, reason, failures: [], output, screenshot };
  },
};

export const probeCheck: CheckKind<ProbeCheck, Seen> = {
  ...common,
  async observe({ serve, probe, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, site) {
    const { whileServing } = await import("./serving.ts");
    const served = await whileServing(site, { serve, timeoutSeconds }, async (room, env) => {
      const exit = await room.run(probe, { timeoutSeconds, env: () => env });
      const reason = `\`${probe}\` ${endingOf(exit, timeoutSeconds)}`;
      return { met: exit.code === 0, reason, output: exit.stdout, code: exit.code };
    });
    return observationOf(served);
  },
};

export const browserCheck: CheckKind<BrowserCheck, Seen> = {
  ...common,
  async observe({ serve, browser: steps, consoleErrors, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, site) {
    const { kitProbe } = await import("./serving.ts");
    const task = { task: "steps", steps, allowConsoleErrors: consoleErrors === "allow" } as const;
    return observationOf(await kitProbe(site, { serve, timeoutSeconds }, task, true), steps.length);
  },
};

export const builtinCheck: CheckKind<BuiltinCheck, Seen> = {
  ...common,
  observe: async (check, site) => observationOf(await (await import("./builtin.ts")).prove(check, site)),
};
