import { resolve } from "node:path";
import { claudeCall } from "./claude/tools.ts";
import { codexCall } from "./codex/tools.ts";
import { geminiCall } from "./gemini/tools.ts";
import type { ClientName } from "./hooks/dialects.ts";
import { fields } from "./json.ts";
import type { ToolCall } from "./tool-call.ts";

const READERS = { claude: claudeCall, codex: codexCall, gemini: geminiCall };

/** One client's tool call, in the terms that all share. Input of the wrong shape reads as empty. */
export function toolCall(client: ClientName, name: string, input: unknown, cwd: string): ToolCall {
  return READERS[client](name, typeof input === "string" ? { command: input } : fields(input), resolve(cwd));
}
