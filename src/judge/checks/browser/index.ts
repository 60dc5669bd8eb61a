import { DEFAULT_TIMEOUT_SECONDS } from "../../context.ts";
import type { CheckKind } from "../kind.ts";
import { decide, observationOf, type Seen } from "../served.ts";

export const browserCheck: CheckKind<"browser", Seen> = {
  level: "black-box",
  traits({ browser, serve }) {
    const description = `in Chromium, against \`${serve}\`: ${JSON.stringify(browser)}`;
    return { command: undefined, description, serve, needsChromium: true };
  },
  async observe({ serve, browser: steps, consoleErrors, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, context) {
    const { runProbe } = await import("../serving.ts");
    const task = { task: "steps", steps, allowConsoleErrors: consoleErrors === "allow" } as const;
    return observationOf(await runProbe(context, { serve, timeoutSeconds }, task, true), steps.length);
  },
  decide,
};
