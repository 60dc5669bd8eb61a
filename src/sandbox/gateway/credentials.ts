// Which requests get a credential, and what may pass with one in each direction.
import { attempt } from "../../base/errors.ts";
import { type Destination, destinationOf } from "./hosts.ts";
import type { Credential } from "./settings.ts";

/** Others, such as X-HTTP-Method-Override and X-Original-URL, could make it another request than was checked. */
const READ_HEADERS = /^(accept(-.*)?|if-.*|range|user-agent|cache-control|pragma|(npm|pacote|cargo)-.*)$/i;
/** A session would be as good as the credential. */
const SESSION_HEADERS = /cookie|token|authorization|authentication-info/i;
/** What a server might resolve to another path than it seems: dot and empty segments, parameters, a second encoding. */
const AMBIGUOUS = /\/\.+\s*(\/|$)|\/\/|[\\;%?#\p{Cc}]/u;

/** A command's connection to either arrives under whichever name has the port. */
const canonical = (host: string): string => (host === "127.0.0.1" ? "localhost" : host);

export function credentialsAt(all: Credential[], to: Destination): Credential[] {
  return all.filter(({ url }) => {
    const at = destinationOf(url);
    return at?.port === to.port && canonical(at.host) === canonical(to.host);
  });
}

const decodedPath = (url: URL): string | undefined => attempt(() => decodeURIComponent(url.pathname));

/** Of the registries that a URL is in, the innermost decides. */
export function credentialFor(all: Credential[], method: string | undefined, url: URL): Credential | undefined {
  const [to, path] = [destinationOf(url.href), decodedPath(url)];
  const isRead = (method === "GET" || method === "HEAD") && !url.searchParams.has("_method");
  if (!to || !path || !isRead || AMBIGUOUS.test(path)) return undefined;
  const around = credentialsAt(all, to).flatMap((credential) => {
    const prefix = decodedPath(new URL(credential.url));
    const isAround = credential.url.startsWith(url.protocol) && prefix && path.startsWith(prefix);
    return isAround ? [{ credential, rest: path.slice(prefix.length) }] : [];
  });
  const shortest = Math.min(...around.map(({ rest }) => rest.length));
  return around.find(({ credential, rest }) => rest.length === shortest && (credential.paths?.test(rest) ?? true))
    ?.credential;
}

/** `raw` has names and values in turn, as Node gives them. */
export const keepHeaders = (raw: string[], keeps: (name: string, value: string) => boolean): string[] =>
  raw.filter((_, index) => keeps(raw[index & ~1] ?? "", raw[index | 1] ?? ""));

export function requestHeaders(raw: string[], { authorization }: Credential): string[] {
  return [...keepHeaders(raw, (name) => READ_HEADERS.test(name)), "Authorization", authorization];
}

export function replyHeaders(raw: string[], { authorization }: Credential): string[] {
  const token = authorization.replace(/^\w+ /, "");
  return keepHeaders(
    raw,
    (name, value) => !SESSION_HEADERS.test(name) && !(token.length >= 8 && value.includes(token)),
  );
}
