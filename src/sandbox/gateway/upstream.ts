// The user's own proxy, as the environment names it.
import { InputError } from "../../base/errors.ts";
import { type Destination, isLoopback, readEntry } from "./hosts.ts";

export type Upstream = Destination & { secure: boolean; headers: Record<string, string> };

/** `tunnel` is true for CONNECT, and false for a plain request. */
export type FindUpstream = (to: Destination, tunnel: boolean) => Upstream | undefined;

function proxyIn(env: NodeJS.ProcessEnv, names: string[]): Upstream | undefined {
  const name = names.flatMap((each) => [each.toLowerCase(), each]).find((each) => env[each]);
  if (!name) return undefined;
  const text = `${env[name]}`.replace(/^(?!\w+:\/\/)/, "http://");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError(
      `${name} is not an http:// or https:// proxy, and a list of hosts works with no other. Change or unset it.`,
    );
  const secure = url.protocol === "https:";
  const login = Buffer.from(unescape(`${url.username}:${url.password}`), "latin1").toString("base64");
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (secure ? 443 : 80)),
    secure,
    headers: url.username ? { "proxy-authorization": `Basic ${login}` } : {},
  };
}

export function upstreamsIn(env: NodeJS.ProcessEnv): FindUpstream {
  const forTunnels = proxyIn(env, ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"]);
  const forPlain = proxyIn(env, ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]);
  const direct = (env.no_proxy || env.NO_PROXY || "")
    .split(/[\s,]+/)
    .flatMap((text) => readEntry(text.replace(/^\*?\./, "")) ?? []);
  return ({ host, port }, tunnel) => {
    const isDirect = direct.some(
      (entry) => (entry.port ?? port) === port && (entry.host === "*" || `.${host}`.endsWith(`.${entry.host}`)),
    );
    return isDirect || isLoopback(host) ? undefined : tunnel ? forTunnels : forPlain;
  };
}
