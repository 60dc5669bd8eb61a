// Has the user's own client renew a login, outside the sandbox and in a temporary folder, where a failure spoils nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { entriesIn } from "../../base/disk.ts";
import { tempFolder } from "../../base/folders.ts";
import { findProgram } from "../../base/paths.ts";
import type { Client } from "../../clients/client.ts";
import { type Fields, fields } from "../../clients/json.ts";
import { claudeEnv } from "../../clients/model-settings.ts";
import { readLogin, refreshTokenOf } from "./tokens.ts";

export const RENEWAL_TIMEOUT_MS = 60_000;

/** With a key or a cloud named, the client would not use the login. */
const OF_THE_CLIENTS = /^(ANTHROPIC|CLAUDE|CODEX|OPENAI)/;
const OF_THE_NETWORK = /_PROXY$|CERT|CLIENT_KEY|OAUTH_URL$|_URL_OVERRIDE$/i;

/** The user's, its copy, and a folder of ours that the agent does not see. */
export type LoginFolders = { client: Client; folder: string; copy: string; scratch: string };

/** A home with all of the user's but this client's files, as a version manager may need it to start the client. */
function homeWithout(client: Client, home: string): void {
  for (const { name } of entriesIn(homedir()))
    if (!name.startsWith(`.${client.name}`)) symlinkSync(join(homedir(), name), join(home, name));
}

/** The login file that the provider's answer makes, or undefined if it gave none, or one for another account. */
export async function renewed(
  { client, folder, scratch }: LoginFolders,
  file: Fields,
  tokens: Fields,
  isTrusted: boolean,
): Promise<Fields | undefined> {
  const { renewal } = client;
  const program = findProgram(client.program);
  if (!renewal?.args || !program) return undefined;
  const { args } = renewal;
  using home = tempFolder(scratch);
  const own = join(home.path, `.${client.name}`);
  homeWithout(client, home.path);
  mkdirSync(own);
  const expired = renewal.expired(file, tokens);
  writeFileSync(join(own, renewal.file), JSON.stringify(expired), { mode: 0o600 });

  const env = Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => !OF_THE_CLIENTS.test(name)),
    ...Object.entries(claudeEnv(folder, process.env)).filter(([name]) => OF_THE_NETWORK.test(name)),
    ...Object.entries({ HOME: home.path, ...client.stateIn(own) }),
  ]) as NodeJS.ProcessEnv;
  // Detached, as Ctrl-C must not end it between spending the old token and saving the new.
  const options = {
    cwd: own,
    env,
    stdio: "ignore",
    detached: true,
    timeout: RENEWAL_TIMEOUT_MS,
    killSignal: "SIGKILL",
  } as const;
  const run = (): Promise<unknown> => once(spawn(program, args, options), "exit").catch(() => {});
  await run();

  const result = fields(readLogin(join(own, renewal.file)));
  const [before, after] = [fields(expired[renewal.key]), fields(result[renewal.key])];
  const hasNew = (key: string): boolean => /^access_?token$/i.test(key) && !!after[key] && after[key] !== before[key];
  if (!refreshTokenOf(after) || !Object.keys(after).some(hasNew)) return undefined;
  const owner = isTrusted ? undefined : renewal.account(folder, process.env);
  if (!owner) return result;
  // Claude Code asks whose login it has only when it starts with one that works.
  if (!renewal.account(own, env)) await run();
  return (renewal.account(own, env) ?? owner) === owner ? result : undefined;
}
