// `holdto init`: puts holdto's hooks and MCP server into the clients' project settings, or takes them out.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type ClientName, HOOK_DIALECTS } from "../agents/clients/hooks/dialects.ts";
import { readSettings, withHooks, withoutHooks } from "../agents/clients/hooks/settings.ts";
import { MCP_SETTINGS, withMcpServer } from "../agents/clients/mcp-settings.ts";
import { InputError } from "../base/errors.ts";
import { replaceFile } from "../base/lock.ts";
import { packageFile, realPath } from "../base/paths.ts";
import { readUserText, shellQuote } from "../base/text.ts";
import { findWorkspace } from "../runs/workspace.ts";
import type { Reply } from "../tools/toolset.ts";

type Plan = { file: string; before?: string; after?: string };

/** By absolute paths: a search through npx or PATH would be slow, and could find a program that the agent wrote. */
function ownScript(): string {
  const script = packageFile("dist/holdto.js");
  if (script.includes("/_npx/")) {
    throw new InputError("This holdto is in npx's cache, which can vanish. Install it, and run `holdto init` again.");
  }
  return script;
}

function textOf(workspace: string, label: string): string | undefined {
  const file = join(workspace, label);
  if (!existsSync(file)) return undefined;
  const text = readUserText(file, label, 4);
  return readFileSync(file, "latin1").includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

/** The settings with their own line endings, or undefined if there is no such file. Throws if they cannot be used. */
export function settingsText(workspace: string, client: ClientName): string | undefined {
  const label = HOOK_DIALECTS[client].settingsFile;
  const text = textOf(workspace, label);
  readSettings(text ?? "", label);
  return text;
}

function plansFor(client: ClientName, workspace: string, remove: boolean): Plan[] {
  const [hooksFile, mcpFile] = [HOOK_DIALECTS[client].settingsFile, MCP_SETTINGS[client].file];
  const command = process.execPath;
  const before = settingsText(workspace, client);
  const after = remove
    ? before && withoutHooks(client, before)
    : withHooks(client, before ?? "", `${shellQuote(command)} ${shellQuote(ownScript())} hook ${client}`);
  const withServer = (text: string | undefined): string | undefined =>
    remove
      ? text && withMcpServer(client, text)
      : withMcpServer(client, text ?? "", { command, args: [ownScript(), "mcp", "--workspace", workspace] });
  const hooks = { file: join(workspace, hooksFile), before, after };
  if (mcpFile === hooksFile) return [{ ...hooks, after: withServer(after) }];
  const servers = textOf(workspace, mcpFile);
  return [hooks, { file: join(workspace, mcpFile), before: servers, after: withServer(servers) }];
}

function carryOut({ file, after }: Plan): void {
  const target = realPath(file);
  if (after !== undefined || target !== file) {
    mkdirSync(dirname(target), { recursive: true });
    replaceFile(target, after ?? "{}\n", statSync(target, { throwIfNoEntry: false })?.mode ?? 0o666);
    return;
  }
  rmSync(file);
  if (basename(dirname(file)).startsWith(".") && readdirSync(dirname(file)).length === 0) rmdirSync(dirname(file));
}

export function init(clients: ClientName[], remove: boolean): Reply {
  const workspace = findWorkspace(process.cwd());
  if (workspace === realPath(homedir()) && !remove) {
    throw new InputError("This is your home folder, where these would be your own settings. Run it in a project.");
  }
  // Every file is read before any is written, so a bad one changes nothing.
  const plans = clients.map((client) => plansFor(client, workspace, remove));
  for (const plan of plans.flat()) if (plan.after !== plan.before) carryOut(plan);

  const results = clients.map((client, at) => ({
    client,
    file: join(workspace, HOOK_DIALECTS[client].settingsFile),
    mcpFile: join(workspace, MCP_SETTINGS[client].file),
    changed: plans[at]?.some(({ before, after }) => after !== before),
    trustStep: remove ? undefined : HOOK_DIALECTS[client].trustStep,
  }));
  const lines = results.map(({ client, changed, trustStep }) => {
    const what = remove ? (changed ? "removed from" : "not in") : changed ? "installed in" : "already in";
    const files = [...new Set([HOOK_DIALECTS[client].settingsFile, MCP_SETTINGS[client].file])].join(" and ");
    return `${client}: hooks and MCP server ${what} ${files}${trustStep ? `\n  ${trustStep}` : ""}`;
  });
  const next = remove
    ? []
    : [
        "`holdto doctor` shows whether they fire. They name this machine's paths, so each person runs `holdto init`.",
        "List these files in .git/info/exclude before you begin a run, or `holdto promote` commits them.",
      ];
  return { text: [...lines, ...next].join("\n"), data: { workspace, clients: results }, exitCode: 0 };
}
