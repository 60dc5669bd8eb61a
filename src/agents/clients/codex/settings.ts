import { basename, join, resolve } from "node:path";
import { parse, stringify } from "smol-toml";
import { homedir } from "../../../base/context.ts";
import { entriesIn } from "../../../base/disk.ts";
import { expandHome } from "../../../base/paths.ts";
import { type Fields, fields, list, parseFields, text } from "../json.ts";
import { settingsText } from "../model.ts";
import { type Format, only, type SettingsFilter } from "../settings-filter.ts";
import { codexCloud, codexVariables } from "./model.ts";

/** Codex's own name for the one server behind which all of the account's apps are. */
const APPS = "codex_apps";

/** Otherwise 1.0 would come back as 1, which is of another type in TOML. */
const TOML: Format = {
  parse: (source) => parse(source, { integersAsBigInt: true }),
  print: (settings) => stringify(settings, { numbersAsFloat: true }),
};

const inside = (folder: string): string[] => entriesIn(folder).map(({ name }) => join(folder, name));

function filterConfig(filter: SettingsFilter, config: Fields): Fields {
  // Remote plugins come with the account, and bring servers that no file names.
  const off = filter.isOn(APPS) ? {} : { apps: false, remote_plugin: false };
  const profiles = Object.entries(fields(config.profiles)).map(([name, each]) => [
    name,
    filterConfig(filter, fields(each)),
  ]);
  for (const file of [config.model_instructions_file, config.model_catalog_json].map(text).filter(Boolean))
    filter.paths.push(resolve(filter.folder, expandHome(file)));
  filter.paths.push(...list(config.notify).map(text));
  filter.commandsIn([config.hooks, config.model_providers]);
  return {
    ...config,
    features: { ...only(config.features, (name) => name !== "connectors" || filter.isOn(APPS)), ...off },
    mcp_servers: config.mcp_servers && filter.servers(config.mcp_servers),
    profiles: config.profiles && Object.fromEntries(profiles),
  };
}

export async function filterCodex(filter: SettingsFilter): Promise<void> {
  const { folder, outer } = filter;
  const config = filter.editOrAdd("config.toml", (all) => filterConfig(filter, all), TOML);
  for (const profile of inside(folder).filter((path) => path.endsWith(".config.toml")))
    filter.edit(profile, (all) => filterConfig(filter, all), TOML);
  if (filter.isOn(APPS)) filter.urls.push(text(config.chatgpt_base_url) || "https://chatgpt.com");
  for (const plugin of inside(join(folder, "plugins/cache")).flatMap(inside))
    for (const version of inside(plugin)) filter.plugin(version, basename(plugin));

  filter.subagents(TOML);
  filter.tokens("auth.json", (content) => content);
  filter.tokens(".credentials.json", (content) =>
    only(content, (_key, entry) => filter.isOn(text(fields(entry).server_name))),
  );
  await filter.dotEnv(join(folder, ".env"), (env) => codexVariables(folder, env));
  filter.commandsIn(parseFields(settingsText(folder, "hooks.json")));
  filter.outside.push(join(homedir(), ".agents/skills"));
  filter.paths.push(text(outer.CODEX_CA_CERTIFICATE));
  filter.cloud = await codexCloud(folder);
}
