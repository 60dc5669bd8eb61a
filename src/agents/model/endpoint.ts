// Where a model is, and how it is reached.
import { userEnv } from "../../base/context.ts";
import { InputError } from "../../base/errors.ts";

export type ModelSpec = {
  provider: string;
  model: string;
  baseUrl?: string;
  maxTurns?: number;
  /** Dollars for a million tokens. */
  price?: { input: number; output: number };
};

export type Endpoint = { provider: string; model: string; baseUrl?: string; apiKey?: string; keyVariable: string };

const KNOWN = ["anthropic", "openai"];

function checkedUrl(given: string, from: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url?.protocol.startsWith("http"))
    throw new InputError(`${from} is not a URL. Write it as http://localhost:8000/v1.`);
  if (url.username || url.password || url.search)
    throw new InputError(`${from} is stored, so it may hold no password or query. Put the key in a variable.`);
  return url.pathname === "/" ? `${url.origin}/v1` : url.href;
}

export function endpointOf({ provider, model, baseUrl }: ModelSpec): Endpoint {
  const prefix = provider.toUpperCase().replace(/\W/g, "_");
  const [keyVariable, urlVariable] = [`${prefix}_API_KEY`, `${prefix}_BASE_URL`];
  const [apiKey, url] = [userEnv()[keyVariable] || undefined, baseUrl ?? (userEnv()[urlVariable] || undefined)];
  if (!url && !KNOWN.includes(provider))
    throw new InputError(`model:${provider}/… needs --base-url. Only ${KNOWN.join(" and ")} have one by default.`);
  if (!url && !apiKey) throw new InputError(`model:${provider}/… needs a key. Set ${keyVariable}.`);
  return {
    provider,
    model,
    apiKey,
    keyVariable,
    baseUrl: url && checkedUrl(url, baseUrl ? "--base-url" : urlVariable),
  };
}
