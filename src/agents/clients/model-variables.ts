// Which variables each client needs for its model and its settings. A cloud's credentials open far more than a model.
import { fields, text } from "./json.ts";
import { claudeEnv, claudeUses, codexSettings, geminiEnv, geminiUsesVertex } from "./model-settings.ts";

export type Cloud = "aws" | "google" | "azure";

const CLOUDS: Record<Cloud, RegExp> = {
  aws: /^AWS_/,
  google:
    /^(GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_\w+)|GCLOUD_PROJECT|CLOUDSDK_\w+|CLOUD_ML_REGION|VERTEX_REGION_\w+)$/,
  azure: /^AZURE_/,
};

const CLAUDE =
  /^(ANTHROPIC_|CLAUDE_|API_TIMEOUT_MS$|BASH_(DEFAULT|MAX)_|MAX_(THINKING|MCP_OUTPUT)_TOKENS$|MCP_(TOOL_)?TIMEOUT$|ENABLE_(TOOL_SEARCH|PROMPT_CACHING)|DISABLE_(AUTO|COMPACT|COST_|ERROR_REPORTING|INTERLEAVED_|NON_ESSENTIAL_|PROMPT_CACHING|TELEMETRY|UPDATES)|DO_NOT_TRACK$|USE_BUILTIN_RIPGREP$)/;
const CODEX = /^(CODEX_|OPENAI_)/;
const GEMINI = /^(GEMINI_|GOOGLE_(API_KEY$|GENAI_|GEMINI_|VERTEX_|CLOUD_(PROJECT|LOCATION))|CODE_ASSIST_)/;

/** What a client sets for the commands that it runs, such as holdto: its session, and ways to reach its host and editor. */
const OF_A_SESSION =
  /^GEMINI_CLI$|^[A-Z]+_(.*_)?(SESSION|THREAD|PARENT|CHILD|ENTRYPOINT|EXECPATH|PID|IDE|SSE|SOCKET|DESCRIPTOR|REMOTE|HOST|RUNNER|BRIDGE|MESSAGING|SANDBOX|SDK|JOB|TASK_LIST|PLUGIN|PROJECT_DIR|ENV_FILE|TMPDIR|SECURESTORAGE|SQLITE|MANAGED|EXEC_SERVER|PERMISSION|CI|GITHUB|CONNECTORS)(_|$)/;

function namesIn(env: NodeJS.ProcessEnv, own: RegExp, cloud: Cloud | undefined): string[] {
  const isNeeded = (name: string): boolean =>
    (own.test(name) && !OF_A_SESSION.test(name)) || (cloud !== undefined && CLOUDS[cloud].test(name));
  return Object.keys(env).filter(isNeeded);
}

export function claudeCloud(folder: string, outer: NodeJS.ProcessEnv): Cloud | undefined {
  const env = claudeEnv(folder, outer);
  if (["BEDROCK", "MANTLE", "ANTHROPIC_AWS"].some((name) => claudeUses(env, name))) return "aws";
  return claudeUses(env, "VERTEX") ? "google" : claudeUses(env, "FOUNDRY") ? "azure" : undefined;
}

export const codexCloud = async (folder: string): Promise<Cloud | undefined> =>
  text((await codexSettings(folder)).model_provider).startsWith("amazon-bedrock") ? "aws" : undefined;

export const geminiCloud = (folder: string, env: NodeJS.ProcessEnv): Cloud | undefined =>
  geminiUsesVertex(folder, geminiEnv(folder, env)) ? "google" : undefined;

export function claudeVariables(folder: string, env: NodeJS.ProcessEnv): string[] {
  return namesIn(env, CLAUDE, claudeCloud(folder, env));
}

/** Every provider that the user has set up counts, as an argument may choose any of them. */
export async function codexVariables(folder: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const keys = Object.values(fields((await codexSettings(folder)).model_providers))
    .map(fields)
    .flatMap((provider) => [provider.env_key, ...Object.values(fields(provider.env_http_headers))].map(text));
  const names = namesIn(env, CODEX, await codexCloud(folder));
  return [...new Set([...names, ...keys.filter((name) => name in env)])];
}

export function geminiVariables(folder: string, env: NodeJS.ProcessEnv): string[] {
  return namesIn(env, GEMINI, geminiCloud(folder, env));
}
