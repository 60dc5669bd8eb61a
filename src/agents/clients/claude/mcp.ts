import type { McpSettings } from "../client.ts";
import { editMcpJson } from "../mcp-json.ts";

export const claudeMcp: McpSettings = { file: ".mcp.json", edit: editMcpJson };
