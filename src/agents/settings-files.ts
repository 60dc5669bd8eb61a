// The files outside a client's folder that its settings name, without which its model, hooks or servers would fail.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { attempt } from "../base/errors.ts";
import { expandHome, findProgram, isFolder, isWithin, realPath } from "../base/paths.ts";
import { list, text } from "../clients/json.ts";
import type { Cloud } from "../clients/model-variables.ts";
import type { SettingsFilter } from "../clients/settings/filter.ts";
import { commandsIn } from "../shell/commands.ts";

function cloudFiles(cloud: Cloud | undefined, env: NodeJS.ProcessEnv): string[] {
  if (cloud === "aws")
    return [
      env.AWS_CONFIG_FILE ?? "~/.aws/config",
      env.AWS_SHARED_CREDENTIALS_FILE ?? "~/.aws/credentials",
      "~/.aws/sso/cache",
      text(env.AWS_WEB_IDENTITY_TOKEN_FILE),
    ];
  const gcloud = env.CLOUDSDK_CONFIG ?? "~/.config/gcloud";
  return cloud === "google"
    ? [env.GOOGLE_APPLICATION_CREDENTIALS ?? `${gcloud}/application_default_credentials.json`]
    : [];
}

/** A folder among a server's arguments is there because the user named the server. One in a hook's command is not. */
export function filesUsed({ folder, commands, paths, on, cloud }: SettingsFilter): string[] {
  const wordsOf = (command: string): string[] =>
    (attempt(() => commandsIn(command)) ?? []).flatMap(({ words }) => words);
  const existing = (words: string[]): string[] =>
    words
      .map((word) => expandHome(word.replace(/^\$(HOME|\{HOME\})(?=\/)/, "~")))
      .filter((path) => isAbsolute(path) && existsSync(path));
  const ofServers = on.flatMap((server) => [
    ...[findProgram(text(server.command)) ?? server.command, server.cwd, ...list(server.args)].map(text),
    ...wordsOf(text(server.headersHelper)),
  ]);
  const all = [
    ...existing([...commands.flatMap(wordsOf), ...paths]).filter((path) => !isFolder(path)),
    ...existing([...ofServers, ...cloudFiles(cloud, process.env)]),
  ];
  return [...new Set(all)].filter((path) => !isWithin(folder, path) && !isWithin(realPath(path), realPath(folder)));
}
