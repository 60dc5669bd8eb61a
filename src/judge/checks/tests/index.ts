import { type RollCall, takeRoll } from "../../inventory/take-roll.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../../site.ts";
import type { CheckKind } from "../kind.ts";
import { decide } from "./decide.ts";

export const testsCheck: CheckKind<"tests", RollCall> = {
  level: "in-process",
  traits: ({ tests, except, report }) => ({
    command: tests,
    description: `\`${tests}\``,
    runsTests: { except, report },
    listsItems: true,
    needsGit: true,
  }),
  async observe({ tests, report, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, site, keepGoing) {
    if (report === undefined) return takeRoll(tests, site, { timeoutSeconds, keepGoing });
    const { takeRollFromReport } = await import("../../inventory/report.ts");
    return takeRollFromReport(tests, site, { timeoutSeconds, report });
  },
  decide,
  recognize: async (...given) => (await import("./recognize.ts")).recognize(...given),
  calibrate: async (...given) => (await import("./calibrate.ts")).calibrate(...given),
  excusing({ failing, ...rest }, ids) {
    const except = [...new Set([...(rest.except ?? []), ...ids])];
    return except.length > 0 ? { ...rest, except } : rest;
  },
};
