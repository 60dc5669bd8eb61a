// Codex prints no patch, and Gemini only a summary of most results. The record that each keeps has them whole.
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "./agent.ts";
import { fields, list, text } from "./clients/json.ts";
import { readTranscript } from "./clients/transcripts/read.ts";

const MAX_BYTES = 64 * 2 ** 20;
const MAX_DEPTH = 5;

/** The agent could write here, so no link is followed. */
function recordsIn(path: string, depth = 0): { path: string; bornMs: number }[] {
  const stats = lstatSync(path);
  if (stats.isFile())
    return path.endsWith(".jsonl") && stats.size <= MAX_BYTES ? [{ path, bornMs: stats.birthtimeMs }] : [];
  return stats.isDirectory() && depth < MAX_DEPTH
    ? readdirSync(path).flatMap((name) => recordsIn(join(path, name), depth + 1))
    : [];
}

function stepOf(role: unknown, block: Record<string, unknown>): Step[] {
  if (block.type === "tool_use")
    return [{ type: "tool_call", id: text(block.id), tool: text(block.name), input: block.input }];
  if (block.type === "tool_result")
    return [
      {
        type: "tool_result",
        id: text(block.tool_use_id),
        output: text(block.content),
        failed: block.is_error === true,
      },
    ];
  return role === "assistant" && block.type === "text" ? [{ type: "message", text: text(block.text) }] : [];
}

/** The steps of the first conversation that is recorded under `folder`; later ones are its subagents'. None if it cannot be read. */
export async function recordedSteps(folder: string, cwd: string): Promise<Step[]> {
  try {
    const [first] = recordsIn(folder).sort((a, b) => a.bornMs - b.bornMs);
    const messages = (first ? await readTranscript(first.path, cwd) : []).map(({ record }) => fields(record.message));
    return messages.flatMap(({ role, content }) => list(content).flatMap((block) => stepOf(role, fields(block))));
  } catch {
    return [];
  }
}
