import { objectIn, shown } from "./answers.ts";
import type { RuleEvaluation } from "./evaluation.ts";
import type { RuleEvent } from "./events.ts";
import type { Rule } from "./rule-set.ts";

/** Why the first unmet requirement of `rule` is unmet, if there is one. */
export async function unmetRequirement(
  evaluation: RuleEvaluation,
  rule: Rule,
  event: RuleEvent,
): Promise<string | undefined> {
  for (const { context, when } of rule.require) {
    if (evaluation.context(context).active) continue;
    const exit = when && (await evaluation.run(rule, when, event, () => ({ context: evaluation.contexts })));
    // Only exit 1 waives it, so that a script which breaks does not.
    if (exit?.code === 1) continue;
    const hint = exit && (exit.broken ?? objectIn(exit)?.hint);
    const advice = typeof hint === "string" ? shown(hint) : "First do the step that activates it.";
    return `This needs the context "${context}" to be active, and it is not. ${advice}`;
  }
  return undefined;
}
