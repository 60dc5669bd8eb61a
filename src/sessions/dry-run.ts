// Applies a workspace's rules to tool calls and Stops with no agent, in a session that is thrown away.

import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOOK_SECONDS } from "../agents/clients/hooks/dialect.ts";
import type { ToolCall } from "../agents/clients/tool-call.ts";
import { tmpdir } from "../base/context.ts";
import { tempFolder } from "../base/folders.ts";
import { realPath } from "../base/paths.ts";
import { effectsOf, eventsOf } from "../rules/effects.ts";
import { atStop, beforeTool } from "../rules/engine.ts";
import type { RuleEvent } from "../rules/events.ts";
import { type RuleSet, titleOf } from "../rules/rule-set.ts";
import type { RuleDecision, RulesSession, RuleTrace } from "../rules/session.ts";
import { onlyAgentCommands } from "./commands.ts";

export type Move = ToolCall | "stop";

export type DryRunStep = RuleDecision & {
  /** What the move was taken to mean. A Stop's changed files appear only with the rules that listen to them. */
  events: string[];
  happenings: { rule: string; event: string; outcome: string }[];
};

function inWords(event: RuleEvent): string {
  if (event.kind === "Stop") return event.kind;
  if (event.kind === "PreToolUse") return `${event.kind} ${event.tool}`;
  return `${event.kind} ${"path" in event ? event.path : event.invocations.map(({ bin }) => bin).join(", ")}`;
}

async function rule(session: RulesSession, move: Move, retry: boolean): Promise<Omit<DryRunStep, "happenings">> {
  if (move === "stop") return { events: ["Stop"], ...(await atStop(session, { retry })) };
  const effects = await effectsOf(move, session.workspace);
  const events = eventsOf(move, effects).map(inWords);
  if (onlyAgentCommands(move, effects))
    return { events, refusals: [], notices: ["No rule is asked about agent commands."] };
  return { events, ...(await beforeTool(session, move, effects)) };
}

/** A call and its outcome, as Claude Code would record them. Nothing is run, so there is no output. */
function recordsOf({ tool: name, input, cwd }: ToolCall, id: string, refusals: string[]): string {
  const is_error = refusals.length > 0;
  const content = is_error ? `PreToolUse:${name} hook error: ${refusals.join("\n")}` : "";
  const blocks = {
    assistant: { type: "tool_use", id, name, input },
    user: { type: "tool_result", tool_use_id: id, content, is_error },
  };
  return Object.entries(blocks)
    .map(([role, block]) => `${JSON.stringify({ type: role, cwd, message: { role, content: [block] } })}\n`)
    .join("");
}

/** The rules' scripts really run. Without a `transcript`, they read one that holds the moves so far. */
export async function dryRun(
  workspace: string,
  moves: Move[],
  transcript?: string,
): Promise<{ rules: RuleSet; steps: DryRunStep[] }> {
  using scratch = tempFolder(realPath(tmpdir()));
  const folder = scratch.path;
  const rules = await (await import("../rules/pin.ts")).pinRules(workspace, folder);
  const made = join(folder, "transcript.jsonl");
  writeFileSync(made, "");
  const deadline = Date.now() + HOOK_SECONDS.stop * 1000;
  const session = { rules, workspace, folder, id: "try", agentId: "", transcript: transcript ?? made, deadline };
  if (moves.includes("stop")) await (await import("../rules/files/files.ts")).measureFromLastCommit(session);

  const steps: DryRunStep[] = [];
  let retry = false;
  for (const move of moves) {
    const happenings: DryRunStep["happenings"] = [];
    const observe = ({ rule, event, outcome }: RuleTrace): void =>
      void happenings.push({ rule: titleOf(rule), event: inWords(event), outcome });
    const ruled = await rule({ ...session, observe }, move, retry);
    if (move === "stop") retry = ruled.refusals.length > 0;
    else appendFileSync(made, recordsOf(move, `call-${steps.length + 1}`, ruled.refusals));
    steps.push({ ...ruled, happenings });
  }
  return { rules, steps };
}
