// The user's own proxy, as the environment or a package manager's settings name it.
import { InputError } from "../../base/errors.ts";
import { type Destination, isLoopback, nameOf, readEntry } from "./hosts.ts";

export type Upstream = Destination & { secure: boolean; headers: Record<string, string> };

/** `tunnel` is true for CONNECT, and false for a plain request. */
export type FindUpstream = (to: Destination, tunnel: boolean) => Upstream | undefined;

/** The Authorization header for the user and password in a URL, if it has either. */
export function loginIn({ username, password }: URL): string | undefined {
  const login = Buffer.from(unescape(`${username}:${password}`), "latin1").toString("base64");
  return username || password ? `Basic ${login}` : undefined;
}

/** Undefined for anything but an HTTP or HTTPS proxy. */
export function readProxy(given: string | undefined): Upstream | undefined {
  const text = given?.trim().replace(/^(?!\w+:\/\/)/, "http://") ?? "";
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  const [secure, login] = [url.protocol === "https:", loginIn(url)];
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (secure ? 443 : 80)),
    secure,
    headers: login ? { "proxy-authorization": login } : {},
  };
}

/** The first that can be used. Going round the only proxy there is would send traffic where the user does not want it. */
function proxyIn(env: NodeJS.ProcessEnv, names: string[]): Upstream | undefined {
  const set = names.flatMap((each) => [each.toLowerCase(), each]).filter((each) => env[each]);
  const usable = set.map((name) => readProxy(env[name])).find(Boolean);
  if (usable || set.length === 0) return usable;
  throw new InputError(
    `${set[0]} is not an http:// or https:// proxy, and the sandbox's network can go through no other kind. ` +
      `Set HTTPS_PROXY to an HTTP proxy (many SOCKS proxies have an HTTP port too), or unset ${set.join(" and ")}.`,
  );
}

/** Whether a list in the form of NO_PROXY covers a destination. */
export function isExempt(list: string, { host, port }: Destination): boolean {
  return list
    .split(/[\s,]+/)
    .flatMap((text) => readEntry(text.replace(/^\*?\./, "")) ?? [])
    .some((entry) => (entry.port ?? port) === port && (entry.host === "*" || `.${host}`.endsWith(`.${entry.host}`)));
}

/** `proxies` is by HOST:PORT, and comes before the environment's. */
export function upstreamsIn(env: NodeJS.ProcessEnv, proxies: Record<string, string> = {}): FindUpstream {
  const forTunnels = proxyIn(env, ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"]);
  const forPlain = proxyIn(env, ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]);
  return (to, tunnel) => {
    const proxy = readProxy(proxies[nameOf(to)]) ?? (tunnel ? forTunnels : forPlain);
    return !proxy || isLoopback(to.host) || isExempt(env.no_proxy || env.NO_PROXY || "", to) ? undefined : proxy;
  };
}
