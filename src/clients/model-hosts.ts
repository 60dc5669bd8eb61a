// Where each client finds its model, and renews its login. Only the user's own settings count: an agent can write a project's.

import { join } from "node:path";
import { parseEnv } from "node:util";
import { bytesAt } from "../base/disk.ts";
import { decodeText } from "../base/text.ts";
import { destinationOf, nameOf } from "../sandbox/gateway/hosts.ts";
import { type Fields, fields, parseFields, text } from "./json.ts";

const MAX_SETTINGS_BYTES = 2 ** 20;

const read = (folder: string, name: string): string =>
  decodeText(bytesAt(join(folder, name), MAX_SETTINGS_BYTES) ?? Buffer.alloc(0));

function hostsOf(...urls: unknown[]): string[] {
  return [...new Set(urls.flatMap((url) => destinationOf(text(url)) ?? []).map(nameOf))];
}

function vertex(region: unknown): string[] {
  const own = text(region) && region !== "global";
  const names = [own ? `${region}-aiplatform` : "aiplatform", "oauth2"];
  return names.map((name) => `https://${name}.googleapis.com`);
}

export function claudeHosts(folder: string, outer: NodeJS.ProcessEnv): string[] {
  const env: Fields = { ...outer, ...fields(parseFields(read(folder, "settings.json")).env) };
  const uses = (cloud: string): boolean => /^(1|true|yes|on)$/i.test(`${env[`CLAUDE_CODE_USE_${cloud}`]}`);
  if (uses("BEDROCK")) {
    const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";
    const services = ["bedrock-runtime", "bedrock", "sts"].map((name) => `https://${name}.${region}.amazonaws.com`);
    return hostsOf(env.ANTHROPIC_BEDROCK_BASE_URL, ...services);
  }
  if (uses("VERTEX")) return hostsOf(env.ANTHROPIC_VERTEX_BASE_URL, ...vertex(env.CLOUD_ML_REGION || "us-east5"));
  if (uses("FOUNDRY"))
    return hostsOf(env.ANTHROPIC_FOUNDRY_BASE_URL || `https://${env.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`);
  const hasKey = env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN;
  return hostsOf(env.ANTHROPIC_BASE_URL || "https://api.anthropic.com", !hasKey && "https://platform.claude.com");
}

const LOCAL_PROVIDERS: Fields = { ollama: "http://localhost:11434", lmstudio: "http://localhost:1234" };

export async function codexHosts(folder: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  // Codex itself says what is wrong with settings that cannot be read.
  const all = await import("smol-toml")
    .then(({ parse }) => parse(read(folder, "config.toml")))
    .catch((): Fields => ({}));
  const settings = { ...all, ...fields(fields(all.profiles)[text(all.profile)]) };
  const name = text(settings.model_provider);
  const provider = fields(fields(settings.model_providers)[name]);
  const login = "https://auth.openai.com";
  if (provider.base_url) return hostsOf(provider.base_url, provider.requires_openai_auth && login);
  if (LOCAL_PROVIDERS[name]) return hostsOf(env.CODEX_OSS_BASE_URL || LOCAL_PROVIDERS[name]);
  const api = [settings.openai_base_url || "https://api.openai.com", env.OPENAI_BASE_URL];
  return hostsOf(...api, settings.chatgpt_base_url || "https://chatgpt.com", login);
}

export function geminiHosts(folder: string, outer: NodeJS.ProcessEnv): string[] {
  const env: Fields = { ...parseEnv(read(folder, ".env") || read(folder, "../.env")), ...outer };
  const usesVertex = env.GOOGLE_GENAI_USE_VERTEXAI === "true" || read(folder, "settings.json").includes('"vertex-ai"');
  const signedIn = [env.CODE_ASSIST_ENDPOINT || "https://cloudcode-pa.googleapis.com", "https://oauth2.googleapis.com"];
  if (usesVertex) return hostsOf(env.GOOGLE_VERTEX_BASE_URL, ...vertex(env.GOOGLE_CLOUD_LOCATION));
  return hostsOf(env.GOOGLE_GEMINI_BASE_URL || "https://generativelanguage.googleapis.com", ...signedIn);
}
