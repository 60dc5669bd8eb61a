import { objectIn, shown } from "./answers.ts";
import type { RuleEvent } from "./events.ts";
import type { Hearing } from "./hearing.ts";
import type { Rule } from "./rule-set.ts";

/** Why the first unmet requirement of `rule` is unmet, if there is one. */
export async function unmetRequirement(hearing: Hearing, rule: Rule, event: RuleEvent): Promise<string | undefined> {
  for (const { context, when } of rule.require) {
    if (hearing.context(context).active) continue;
    const exit = when && (await hearing.run(rule, when, event, () => ({ context: hearing.contexts })));
    // Only exit 1 waives it, so that a script which breaks does not.
    if (exit?.code === 1) continue;
    const hint = exit && (exit.broken ?? objectIn(exit)?.hint);
    const advice = typeof hint === "string" ? shown(hint) : "Do first what starts it.";
    return `This needs the context "${context}" to be active, and it is not. ${advice}`;
  }
  return undefined;
}
