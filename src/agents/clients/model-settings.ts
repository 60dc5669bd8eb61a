// What the user's own settings say about each client's model.
import { join } from "node:path";
import { parseEnv } from "node:util";
import { bytesAt } from "../../base/disk.ts";
import { decodeText } from "../../base/text.ts";
import { type Fields, fields, parseFields, text } from "./json.ts";

/** Claude Code's ~/.claude.json grows with use. */
const MAX_SETTINGS_BYTES = 64 * 2 ** 20;

/** Empty if the file is missing or too large. */
export const settingsText = (...path: string[]): string =>
  decodeText(bytesAt(join(...path), MAX_SETTINGS_BYTES) ?? Buffer.alloc(0));

/** It lies beside Claude Code's folder, unless that has been moved. */
export const claudeStateFile = (folder: string, env: NodeJS.ProcessEnv): string =>
  join(folder, env.CLAUDE_CONFIG_DIR ? "" : "..", ".claude.json");

export const claudeEnv = (folder: string, outer: NodeJS.ProcessEnv): Fields => ({
  ...outer,
  ...fields(parseFields(settingsText(folder, "settings.json")).env),
});

export const claudeUses = (env: Fields, cloud: string): boolean =>
  /^(1|true|yes|on)$/i.test(`${env[`CLAUDE_CODE_USE_${cloud}`]}`);

/** With its default profile applied. */
export async function codexSettings(folder: string): Promise<Fields> {
  // Codex itself says what is wrong with settings that cannot be read.
  const all = await import("smol-toml")
    .then(({ parse }) => parse(settingsText(folder, "config.toml")))
    .catch((): Fields => ({}));
  return { ...all, ...fields(fields(all.profiles)[text(all.profile)]) };
}

export const geminiEnv = (folder: string, outer: NodeJS.ProcessEnv): Fields => ({
  ...parseEnv(settingsText(folder, ".env") || settingsText(folder, "../.env")),
  ...outer,
});

export const geminiUsesVertex = (folder: string, env: Fields): boolean =>
  env.GOOGLE_GENAI_USE_VERTEXAI === "true" || settingsText(folder, "settings.json").includes('"vertex-ai"');
