import type { McpSettings } from "../client.ts";
import { HOOK_SECONDS } from "../hooks/dialect.ts";
import { editMcpJson } from "../mcp-json.ts";

export const geminiMcp: McpSettings = {
  file: ".gemini/settings.json",
  edit: (source, label, server) =>
    editMcpJson(source, label, server && { ...server, timeout: HOOK_SECONDS.stop * 1000 }),
};
