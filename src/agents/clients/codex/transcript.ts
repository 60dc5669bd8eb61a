// Codex records what the model asked for, and apart from that what was carried out. A newer model asks for nothing but
// a JavaScript program, so its commands and patches appear only in the second kind.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Fields, fields, list, parseFields, text } from "../json.ts";
import type { Edit } from "../tool-call.ts";
import { toolCall } from "../tools.ts";
import type { Transcript } from "../transcripts/transcript.ts";

const HEADER = /^(?:(?:Chunk ID|Wall time|Process|Exit code|Original token count|Script)\b.*\n)+Output:\n/;

function joinedText(content: unknown): string {
  return Array.isArray(content) ? content.map((part) => text(fields(part).text)).join("") : text(content);
}

function readCommand(id: string, item: Fields, transcript: Transcript): void {
  const words = list(item.command);
  const command = words.length === 3 && /^-l?c$/.test(text(words[1])) ? words[2] : words;
  const folder = text(item.cwd).startsWith("file:///") ? fileURLToPath(text(item.cwd)) : text(item.cwd);
  transcript.call(id, toolCall("codex", "Bash", { command }, folder || transcript.cwd));
  const refused = item.status === "declined";
  transcript.result(id, { content: text(item.aggregated_output), failed: item.exit_code !== 0, refused });
}

function readPatch(id: string, item: Fields, transcript: Transcript): void {
  const { cwd } = transcript;
  const created: string[] = [];
  const edits = Object.entries(fields(item.changes)).flatMap(([written, change]): Edit[] => {
    const { type, content, move_path } = fields(change);
    const [path, target] = [resolve(cwd, written), resolve(cwd, text(move_path) || written)];
    if (type === "delete") return [{ kind: "delete", path }];
    if (type === "add") created.push(path);
    const write: Edit = { kind: "write", path: target, result: () => (type === "add" ? text(content) : undefined) };
    return target === path ? [write] : [write, { kind: "delete", path }];
  });
  transcript.call(id, { tool: "apply_patch", input: { changes: item.changes }, cwd, edits });
  const [failed, refused] = [item.status !== "completed", item.status === "declined"];
  transcript.result(id, { content: text(item.stdout) + text(item.stderr), failed, refused, created });
}

function readResponse(item: Fields, transcript: Transcript): void {
  const [id, type] = [text(item.call_id), text(item.type)];
  if (type === "message" && (item.role === "user" || item.role === "assistant")) {
    transcript.say(text(item.id), item.role, joinedText(item.content));
  } else if (type === "function_call" || type === "custom_tool_call") {
    const name = text(item.namespace).startsWith("mcp__") ? `${item.namespace}__${text(item.name)}` : text(item.name);
    const input = type === "function_call" ? parseFields(text(item.arguments)) : { input: item.input };
    transcript.call(id, toolCall("codex", name, input, transcript.cwd));
  } else if (type.endsWith("_call_output") && !transcript.hasResult(id)) {
    const output = joinedText(item.output);
    const refused = /^[\w ]{1,40} blocked by PreToolUse hook/.test(output);
    const failed = refused || /(exited with code|Exit code:) [1-9]|^Script failed/.test(HEADER.exec(output)?.[0] ?? "");
    transcript.result(id, { content: output.replace(HEADER, ""), failed, refused });
  }
}

export function readCodexRecord(record: Fields, transcript: Transcript): void {
  const payload = fields(record.payload);
  const item = fields(payload.type === "item_completed" && payload.item);
  if (record.type === "session_meta" || record.type === "turn_context") {
    transcript.cwd = text(payload.cwd) || transcript.cwd;
  } else if (record.type === "response_item") readResponse(payload, transcript);
  else if (item.type === "CommandExecution") readCommand(text(item.id), item, transcript);
  else if (item.type === "FileChange") readPatch(text(item.id), item, transcript);
}
