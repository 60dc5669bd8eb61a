// Finds holdto's own verbs in an agent's tool call.
import { basename } from "node:path";
import { AGENT_VERBS } from "../agents/clients/commands.ts";
import type { ToolCall } from "../agents/clients/tool-call.ts";
import type { Effects } from "../rules/effects.ts";
import type { Invocation } from "../rules/events.ts";
import { scriptIndex } from "../shell/shells.ts";
import { wrappedIn } from "../shell/wrappers.ts";

/** These change no run, and show nothing that is hidden. */
const HARMLESS = ["", "help", "list", "report", "doctor", "demo", "rules"];
const PROGRAM = /^holdto(\.js|@.*)?$/;

/** Whether a program may stand beside an agent's verb without making the line anything more. */
function isBystander({ bin, argv }: Invocation): boolean {
  if (/^(cat|head|tail)$/.test(bin)) return argv.slice(1).every((word) => /^(-|\+?\d+$)/.test(word));
  // What a wrapper or a shell runs is an invocation of its own.
  if (/^(env|timeout|npx|bunx|npm|pnpm|yarn)$/.test(bin))
    return wrappedIn(argv) !== undefined && argv.some((word) => PROGRAM.test(basename(word)));
  if (/^(ba|z)?sh$/.test(bin)) return scriptIndex(argv) > 0;
  return /^(cd|echo|printf|true)$/.test(bin);
}

/** The verb, or "" for none, if this invocation is of holdto. */
export function verbOf({ argv }: Invocation): string | undefined {
  const launcher = basename(argv[0] ?? "");
  const at = /^node(js)?$/.test(launcher)
    ? argv.findIndex((word, index) => index > 0 && !word.startsWith("-"))
    : Number(/^(pnpm|yarn|bun)$/.test(launcher));
  if (!PROGRAM.test(basename(argv[at] ?? ""))) return undefined;
  const args = argv.slice(at + 1);
  return args.length === 2 && /^(-h|--help)$/.test(args[1] ?? "")
    ? "help"
    : (args.find((word) => !word.startsWith("-")) ?? "");
}

/** The verb, if the call is to holdto's MCP server. */
export function mcpVerbOf({ tool }: ToolCall): string | undefined {
  return /^mcp__holdto__holdto_(\w+)$/.exec(tool)?.[1]?.replace("score_attempt", "score").replace("_", "-");
}

export function ownersVerbIn({ invocations }: Effects): string | undefined {
  return invocations
    .map(verbOf)
    .find((verb) => verb !== undefined && !AGENT_VERBS.includes(verb) && !HARMLESS.includes(verb));
}

/** Whether the call does nothing but use the agent's verbs, which no rule may deny. */
export function onlyAgentVerbs(call: ToolCall, { invocations, touched, unread, readsFile }: Effects): boolean {
  if (AGENT_VERBS.includes(mcpVerbOf(call) ?? "")) return true;
  const isVerb = (invocation: Invocation): boolean => AGENT_VERBS.includes(verbOf(invocation) ?? "");
  return (
    !unread &&
    !readsFile &&
    touched.length === 0 &&
    invocations.some(isVerb) &&
    invocations.every((one) => isVerb(one) || isBystander(one))
  );
}
