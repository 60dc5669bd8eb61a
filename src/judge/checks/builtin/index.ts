import { needsBrowser, PROOF_RULES } from "../../../contract/proofs.ts";
import type { CheckKind } from "../kind.ts";
import { decide, observationOf, type Seen } from "../served.ts";

export const builtinCheck: CheckKind<"builtin", Seen> = {
  level: "black-box",
  traits: ({ builtin, program, serve }) => ({
    command: program,
    description: PROOF_RULES[builtin],
    serve,
    runsProduct: builtin !== "builds",
    isSlow: true,
    isPredefined: true,
    needsChromium: needsBrowser(builtin),
    needsGit: true,
  }),
  observe: async (check, context) => observationOf(await (await import("./prove.ts")).prove(check, context)),
  decide,
};
