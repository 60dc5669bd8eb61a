import type { CommandCheck } from "../../contract/contract.ts";
import { DEFAULT_TIMEOUT_SECONDS, endingOf } from "../site.ts";
import type { CheckKind, Observation } from "./kind.ts";

export const COMMAND_ITEM = "the command";

export function asCommand({ code, ending, output }: Omit<Observation, "items">): Observation {
  return { items: new Map([[COMMAND_ITEM, { status: code === 0 ? "pass" : "fail" }]]), code, ending, output };
}

/** Decides by exit status. The command may load the candidate's code, which can then choose that status. */
export const commandCheck: CheckKind<CommandCheck> = {
  level: "in-process",

  async observe({ command, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, site) {
    await using room = await site.open();
    const exit = await room.run(command, { timeoutSeconds });
    return asCommand({ code: exit.code, ending: endingOf(exit, timeoutSeconds), output: exit.stdout });
  },

  excuses: () => [],

  decide: ({ command }, { code, ending, output }) => ({
    outcome: code === 0 ? "met" : "unmet",
    score: code === 0 ? 1 : 0,
    reason: `\`${command}\` ${ending}`,
    failures: [],
    output,
  }),
};
