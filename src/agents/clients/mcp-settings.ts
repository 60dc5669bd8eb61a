import { claudeMcp } from "./claude/mcp.ts";
import type { McpServerCommand } from "./client.ts";
import { codexMcp } from "./codex/mcp.ts";
import { geminiMcp } from "./gemini/mcp.ts";
import type { ClientName } from "./hooks/dialects.ts";

export const MCP_SETTINGS = { claude: claudeMcp, codex: codexMcp, gemini: geminiMcp };

/** With no `server`, it is taken out. Undefined when nothing is left in the settings. */
export function withMcpServer(client: ClientName, source: string, server?: McpServerCommand): string | undefined {
  const { file, edit } = MCP_SETTINGS[client];
  return edit(source, file, server);
}
