import { existsSync } from "node:fs";
import { join } from "node:path";
import { isWithin, realPath } from "../../../base/paths.ts";
import { type Fields, fields, list, parseFields, text } from "../json.ts";
import { settingsText } from "../model.ts";
import { only, type SettingsFilter } from "../settings-filter.ts";
import { claudeCloud, claudeStateFile, claudeVariables } from "./model.ts";

/** The account lists its connectors, and no file does, so they go on and off together. */
const CONNECTORS = "claude.ai";
const CHROME = "claude-in-chrome";

/** Of the tables and lists in ~/.claude.json. The others record what the user has done, and where. */
const STATE =
  /^(oauthAccount|customApiKeyResponses|env|cached(GrowthBook|Statsig|Dynamic)\w+|\w*([mM]odel|Access)\w*Cache)$/;
const PROJECT_SETTINGS = /^(allowedTools|(en|dis)abledMcp\w+|enableAllProjectMcpServers|has[A-Z]\w+)$/;
const HELPERS = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"];

function filterState(filter: SettingsFilter, state: Fields): Fields {
  const projects = Object.entries(only(state.projects, (path) => isWithin(path, filter.project))).sort();
  // A project's servers become the user's, since a trial works at another path.
  const tables = [state, ...projects.map(([, project]) => fields(project))].map(({ mcpServers }) =>
    filter.servers(mcpServers),
  );
  return {
    ...only(state, (key, value) => typeof value !== "object" || STATE.test(key)),
    claudeInChromeDefaultEnabled: state.claudeInChromeDefaultEnabled && filter.isOn(CHROME),
    mcpServers: Object.assign({}, ...tables),
    projects: Object.fromEntries(
      projects.map(([path, project]) => [path, only(project, (key) => PROJECT_SETTINGS.test(key))]),
    ),
  };
}

/** Returns the ids of the plugins that keep a server. */
function filterPlugins(filter: SettingsFilter): string[] {
  const read = (name: string): Fields => parseFields(settingsText(filter.folder, "plugins", name));
  return Object.entries(fields(read("installed_plugins.json").plugins)).flatMap(([id, installs]) => {
    const roots = [installs]
      .flat()
      .map((install) => text(fields(install).installPath))
      .filter(existsSync);
    const [name = "", market = ""] = id.split("@");
    // The marketplace holds the plugin too, and one in a local folder is loaded from there.
    const location = text(fields(read("known_marketplaces.json")[market]).installLocation);
    const catalogue = join("/", location, ".claude-plugin/marketplace.json");
    const entry = list(parseFields(settingsText(catalogue)).plugins)
      .map(fields)
      .find((each) => each.name === name);
    if (entry && text(entry.source)) roots.push(join(location, text(entry.source)));
    if (entry) filter.outside.push(catalogue);
    filter.outside.push(...roots);
    const hasOwnEntry = entry?.mcpServers && Object.keys(filter.servers(entry.mcpServers, name)).length > 0;
    return roots.filter((root) => filter.plugin(root, name)).length > 0 || hasOwnEntry ? [id] : [];
  });
}

export function filterClaude(filter: SettingsFilter): void {
  const { folder, outer } = filter;
  const stateFile = claudeStateFile(folder, outer);
  filter.edit(join(folder, ".config.json"), (state) => filterState(filter, state));
  filter.edit(stateFile, (state) => filterState(filter, state));
  const state = filter.edits.get(realPath(stateFile)) ?? settingsText(stateFile);
  // Claude Code looks for it in its folder when that has been moved, as it is in a container.
  if (state) filter.added.set(".claude.json", state);
  else filter.leaveOut(".claude.json");
  filter.outside.push(stateFile);

  filter.subagents();
  const plugins = filterPlugins(filter);
  // The tokens of chat plugins' servers.
  if (plugins.length === 0) filter.leaveOut("channels");
  const hasConnectors = filter.isOn(CONNECTORS);
  if (hasConnectors) filter.urls.push("https://api.anthropic.com", "https://mcp-proxy.anthropic.com");
  Object.assign(filter.env, {
    CLAUDE_CODE_SKIP_PLUGIN_MCP_SERVERS: "1",
    CLAUDE_CODE_SKIP_PLUGIN_MCP_SERVERS_EXCEPT: plugins.join(","),
    ...(!hasConnectors && { ENABLE_CLAUDEAI_MCP_SERVERS: "false" }),
  });

  const ofPlugins = (table: unknown): Fields => only(table, (id) => plugins.some((each) => id.split("/")[0] === each));
  const settings = filter.editOrAdd("settings.json", ({ mcpServers, ...all }) => {
    filter.servers(mcpServers);
    const env = fields(all.env);
    return {
      ...all,
      // The variables in its settings win over those that it is started with.
      env: {
        ...filter.variables(env, claudeVariables(folder, { ...outer, ...(env as NodeJS.ProcessEnv) })),
        ...filter.env,
      },
      ...(!hasConnectors && { disableClaudeAiConnectors: true }),
      pluginConfigs:
        all.pluginConfigs &&
        Object.fromEntries(
          Object.entries(fields(all.pluginConfigs)).map(([id, config]) => [
            id,
            plugins.includes(id) ? config : only(config, (key) => key !== "mcpServers"),
          ]),
        ),
    };
  });
  // Claude Code reads neither, but users try both.
  filter.leaveOut("mcp.json", ".mcp.json");

  // A token's key is "SERVER|HASH", and a plugin's server is "plugin:PLUGIN:SERVER".
  const isOn = (key: string): boolean => filter.isOn(...(key.split("|")[0] ?? "").replace(/^plugin:/, "").split(":"));
  filter.tokens(".credentials.json", (content) =>
    Object.fromEntries(
      Object.entries(fields(content)).map(([key, value]) => [
        key,
        key.startsWith("mcp") ? only(value, isOn) : key === "pluginSecrets" ? ofPlugins(value) : value,
      ]),
    ),
  );

  filter.commandsIn(settings.hooks);
  filter.commands.push(...HELPERS.map((key) => text(settings[key])));
  filter.importsOf("CLAUDE.md");
  filter.cloud = claudeCloud(folder, outer);
  for (const name of ["NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"])
    filter.paths.push(text(fields(settings.env)[name] ?? outer[name]));
  if (filter.cloud === "google") filter.paths.push(text(fields(settings.env).GOOGLE_APPLICATION_CREDENTIALS));
}
