// Claude Code and Codex renew a login five minutes before it expires, and each refresh token works once.
import type { Renewal } from "./client.ts";
import { type Fields, fields, parseFields, text } from "./json.ts";
import { claudeStateFile, settingsText } from "./model-settings.ts";

/** Empty for a token that is no JWT. */
export const claimsOf = (token: unknown): Fields =>
  parseFields(Buffer.from(text(token).split(".")[1] ?? "", "base64url").toString());

export const claudeRenewal: Renewal = {
  file: ".credentials.json",
  key: "claudeAiOauth",
  // Unlike `auth status`, this also learns whose login it is.
  // On macOS it would put the renewed login in the keychain, under the name of a temporary folder.
  args: process.platform === "darwin" ? undefined : ["mcp", "list"],
  lock: ".oauth_refresh.lock",
  expired: (_file, tokens) => ({ claudeAiOauth: { ...tokens, expiresAt: 1 } }),
  account: (folder, env) =>
    text(fields(parseFields(settingsText(claudeStateFile(folder, env))).oauthAccount).accountUuid) || undefined,
};

const EXPIRED_JWT = ['{"alg":"none"}', '{"exp":1}', "-"].map((part) => btoa(part).replace(/=+$/, "")).join(".");

export const codexRenewal: Renewal = {
  file: "auth.json",
  key: "tokens",
  args: ["debug", "models"],
  expired: (file, tokens) => ({
    ...file,
    tokens: { ...tokens, access_token: EXPIRED_JWT },
    last_refresh: new Date(0).toISOString(),
  }),
  account: (folder) =>
    text(claimsOf(fields(parseFields(settingsText(folder, "auth.json")).tokens).access_token).sub) || undefined,
};
