import { parse } from "smol-toml";
import { InputError, messageOf } from "../../../base/errors.ts";
import type { McpServerCommand, McpSettings } from "../client.ts";
import { HOOK_SECONDS } from "../hooks/dialect.ts";
import { fields } from "../json.ts";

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
    throw new InputError(`${label}:${fields(error).line ?? 1}: this is not valid TOML (${cause}). Fix it first.`);
  }
}

function edit(source: string, label: string, server?: McpServerCommand): string | undefined {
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

export const codexMcp: McpSettings = { file: ".codex/config.toml", edit };
