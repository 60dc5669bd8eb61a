// Where each client finds its model, and renews its login. Only the user's own settings count: an agent can write a project's.

import { destinationOf, nameOf } from "../../sandbox/gateway/hosts.ts";
import { type Fields, fields, text } from "./json.ts";
import { claudeEnv, claudeUses, codexSettings, geminiEnv, geminiUsesVertex } from "./model-settings.ts";

export function hostsOf(...urls: unknown[]): string[] {
  return [...new Set(urls.flatMap((url) => destinationOf(text(url)) ?? []).map(nameOf))];
}

function vertex(region: unknown): string[] {
  const own = text(region) && region !== "global";
  const names = [own ? `${region}-aiplatform` : "aiplatform", "oauth2"];
  return names.map((name) => `https://${name}.googleapis.com`);
}

export function claudeHosts(folder: string, outer: NodeJS.ProcessEnv): string[] {
  const env = claudeEnv(folder, outer);
  const uses = (cloud: string): boolean => claudeUses(env, cloud);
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
  const settings = await codexSettings(folder);
  const name = text(settings.model_provider);
  const provider = fields(fields(settings.model_providers)[name]);
  const login = "https://auth.openai.com";
  if (provider.base_url) return hostsOf(provider.base_url, provider.requires_openai_auth && login);
  if (LOCAL_PROVIDERS[name]) return hostsOf(env.CODEX_OSS_BASE_URL || LOCAL_PROVIDERS[name]);
  const api = [settings.openai_base_url || "https://api.openai.com", env.OPENAI_BASE_URL];
  return hostsOf(...api, settings.chatgpt_base_url || "https://chatgpt.com", login);
}

export function geminiHosts(folder: string, outer: NodeJS.ProcessEnv): string[] {
  const env = geminiEnv(folder, outer);
  const signedIn = [env.CODE_ASSIST_ENDPOINT || "https://cloudcode-pa.googleapis.com", "https://oauth2.googleapis.com"];
  if (geminiUsesVertex(folder, env)) return hostsOf(env.GOOGLE_VERTEX_BASE_URL, ...vertex(env.GOOGLE_CLOUD_LOCATION));
  return hostsOf(env.GOOGLE_GEMINI_BASE_URL || "https://generativelanguage.googleapis.com", ...signedIn);
}
