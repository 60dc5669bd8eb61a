// Registers holdto's MCP server in each client's project settings, and takes it out again.

import { parse } from "smol-toml";
import { InputError, messageOf } from "../../base/errors.ts";
import { isRecord } from "../../base/text.ts";
import { type ClientName, HOOK_SECONDS } from "./hooks/dialects.ts";
import { readSettings } from "./hooks/settings.ts";
import { fields } from "./json.ts";
import { SettingsText } from "./settings-text.ts";

export type McpServerCommand = { command: string; args: string[] };

export const MCP_SETTINGS_FILES: Record<ClientName, string> = {
  claude: ".mcp.json",
  codex: ".codex/config.toml",
  gemini: ".gemini/settings.json",
};

/** Codex gives a server only the variables that its settings name. */
const PASSED_ON = ["HOLDTO_HOME", "HOLDTO_DATABASE_URL", "HOLDTO_SOCKET", "HOLDTO_CHROMIUM", "XDG_STATE_HOME"];
/** Our table, with any below it, up to the next one or the comments that lead into it. */
const OUR_TABLE =
  /(?:(?<=\n)\r?\n)?^\[mcp_servers\.holdto[.\]].*(?:\r?\n|$)(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^[#\s].*(?:\r?\n|$))*/gm;

function readToml(source: string, label: string): Record<string, unknown> {
  try {
    return parse(source);
  } catch (error) {
    const [cause] = messageOf(error).replace("Invalid TOML document: ", "").split("\n");
    throw new InputError(`${label}:${fields(error).line ?? 1}: this is not valid TOML (${cause}). Mend it first.`);
  }
}

function inToml(source: string, label: string, server?: McpServerCommand): string | undefined {
  const { command, args } = fields(fields(readToml(source, label).mcp_servers).holdto);
  if (server && JSON.stringify({ command, args }) === JSON.stringify(server)) return source;
  const rest = source.replace(OUR_TABLE, "");
  const keys = Object.entries({ ...server, env_vars: PASSED_ON, tool_timeout_sec: HOOK_SECONDS.stop });
  const table = ["[mcp_servers.holdto]", ...keys.map(([key, value]) => `${key} = ${JSON.stringify(value)}`), ""];
  const eol = source.includes("\r\n") ? "\r\n" : "\n";
  const gap = rest === "" ? "" : eol.repeat(rest.endsWith("\n") ? 1 : 2);
  const result = server ? rest + gap + table.join(eol) : rest;
  try {
    if (server || !fields(parse(result).mcp_servers).holdto) return parse(result) && (result || undefined);
  } catch {
    // It is written in a way that cannot be edited line by line, which is what the error below says.
  }
  throw new InputError(`${label}: write each of mcp_servers as a table of its own, such as [mcp_servers.name].`);
}

function inJson(source: string, label: string, server?: object): string | undefined {
  const { mcpServers = {} } = readSettings(source, label);
  if (!isRecord(mcpServers)) throw new InputError(`${label}:1: "mcpServers" must be an object. Mend it first.`);
  const [settings, path] = [new SettingsText(source), ["mcpServers", "holdto"]];
  if (!server && !mcpServers.holdto) return source;
  if (!server) settings.remove(path);
  for (const [key, value] of Object.entries(server ?? {})) {
    if (JSON.stringify(settings.get([...path, key])) !== JSON.stringify(value)) settings.set([...path, key], value);
  }
  return settings.remains;
}

/** With no `server`, it is taken out. Undefined when nothing is left in the settings. */
export function withMcpServer(client: ClientName, source: string, server?: McpServerCommand): string | undefined {
  const label = MCP_SETTINGS_FILES[client];
  if (client === "codex") return inToml(source, label, server);
  return inJson(
    source,
    label,
    server && client === "gemini" ? { ...server, timeout: HOOK_SECONDS.stop * 1000 } : server,
  );
}
