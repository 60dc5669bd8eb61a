// Gemini writes a message again each time that one of its tool calls moves on.
import { type Fields, fields, list, text } from "../json.ts";
import { toolCall } from "../tools.ts";
import type { Transcript } from "../transcripts/transcript.ts";

const FOOTER = /^(Exit Code|Signal|Background PIDs|Process Group PGID): /;

/** What a command printed, without the lines that Gemini puts round it. */
function unwrapped(output: string): { content: string; failed: boolean } {
  const end = output.lastIndexOf("\n</untrusted_context>");
  const inner = output.slice(0, end < 0 ? undefined : end).replace(/^(<untrusted_context>\n)?(Output: )?/, "");
  const lines = inner.split("\n");
  const footer = lines.splice(lines.findLastIndex((line) => !FOOTER.test(line)) + 1);
  const content = lines.join("\n");
  return { content: content === "(empty)" ? "" : content, failed: footer.some((line) => /^(Exit|Signal)/.test(line)) };
}

function readCall({ id, name, args, status, result }: Fields, transcript: Transcript): void {
  const call = toolCall("gemini", text(name), args, transcript.cwd);
  transcript.call(text(id), call);
  const [part] = list(result);
  if (!part) return;
  const { output, error } = fields(fields(fields(part).functionResponse).response);
  const said = text(output) || text(error);
  const { content, failed } = call.command === undefined ? { content: said, failed: false } : unwrapped(said);
  transcript.result(text(id), {
    content,
    failed: failed || status !== "success",
    refused: text(error).startsWith("Tool execution blocked") || status === "cancelled",
    created: said.startsWith("Successfully created") ? call.edits.map(({ path }) => path) : [],
  });
}

export function readGeminiRecord(record: Fields, transcript: Transcript): void {
  for (const message of [record, ...list(fields(record.$set).messages).map(fields)]) {
    const { id, type, content, toolCalls } = message;
    if (type !== "user" && type !== "gemini") continue;
    const parts = typeof content === "string" ? [content] : list(content).map((part) => text(fields(part).text));
    transcript.say(text(id), type === "user" ? "user" : "assistant", parts.filter(Boolean).join("\n"));
    for (const call of list(toolCalls)) readCall(fields(call), transcript);
  }
}
