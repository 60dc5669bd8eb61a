// The files outside a client's folder that its settings name, without which its model, hooks or servers would fail.

import { isAbsolute } from "node:path";
import { userEnv } from "../../base/context.ts";
import { entriesIn, targetAt } from "../../base/disk.ts";
import { attempt } from "../../base/errors.ts";
import { expandHome, findProgram, isWithin } from "../../base/paths.ts";
import { commandsIn } from "../../shell/commands.ts";
import { list, text } from "../clients/json.ts";
import type { Cloud } from "../clients/model.ts";
import type { SettingsFilter } from "../clients/settings-filter.ts";

const AWS_SSO = "~/.aws/sso/cache";

function cloudFiles(cloud: Cloud | undefined, env: NodeJS.ProcessEnv): string[] {
  if (cloud === "aws")
    return [
      env.AWS_CONFIG_FILE ?? "~/.aws/config",
      env.AWS_SHARED_CREDENTIALS_FILE ?? "~/.aws/credentials",
      ...entriesIn(expandHome(AWS_SSO)).map(({ name }) => `${AWS_SSO}/${name}`),
      text(env.AWS_WEB_IDENTITY_TOKEN_FILE),
    ];
  const gcloud = env.CLOUDSDK_CONFIG ?? "~/.config/gcloud";
  return cloud === "google"
    ? [env.GOOGLE_APPLICATION_CREDENTIALS ?? `${gcloud}/application_default_credentials.json`]
    : [];
}

export function filesUsed({ folder, commands, paths, on, cloud }: SettingsFilter): string[] {
  const wordsOf = (command: string): string[] =>
    (attempt(() => commandsIn(command)) ?? []).flatMap(({ words }) => words);
  const ofServers = on.flatMap((server) => [
    ...[findProgram(text(server.command)) ?? server.command, ...list(server.args)].map(text),
    ...wordsOf(text(server.headersHelper)),
  ]);
  const named = [...commands.flatMap(wordsOf), ...paths, ...ofServers, ...cloudFiles(cloud, userEnv())];
  return [...new Set(named.map((word) => expandHome(word.replace(/^\$(HOME|\{HOME\})(?=\/)/, "~"))))].filter(
    (path) => isAbsolute(path) && targetAt(path)?.isFile() && !isWithin(folder, path),
  );
}
