// Passing one HTTP request on, and its reply back.
import { once } from "node:events";
import { type IncomingMessage, type RequestOptions, request, type ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { codeOf, messageOf } from "../../base/errors.ts";
import { keepHeaders, replyHeaders, requestHeaders } from "./credentials.ts";
import { type Destination, nameOf } from "./hosts.ts";
import type { Credential } from "./settings.ts";

export type Answer = { status: number; text: string };

/** `headers` has names and values in turn. */
type Onward = Pick<RequestOptions, "agent" | "createConnection" | "path"> & { headers: string[] };

const ONE_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|host)$/i;

const withoutHops = (raw: string[]): string[] => keepHeaders(raw, (name) => !ONE_HOP.test(name));

export const unreachable = (to: Destination, error: unknown): Answer => ({
  status: 502,
  text: `holdto: ${nameOf(to)} is allowed, but cannot be reached (${codeOf(error) ?? messageOf(error)}).`,
});

/** Many programs show only the status line, so that says it all. */
export const statusLine = (text: string): string => text.replace(/[^ -~]/g, " ");

export function answer(response: ServerResponse, { status, text }: Answer): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, statusLine(text), { connection: "close" }).end(`${text}\n`);
}

/** Resolves once the reply has begun. A redirect is not followed: the client's next request is judged by itself. */
export async function relay(
  asked: IncomingMessage,
  response: ServerResponse,
  { headers, ...options }: Onward,
  credential?: Credential,
): Promise<void> {
  const given = credential ? requestHeaders(asked.rawHeaders, credential) : withoutHops(asked.rawHeaders);
  const onward = request({ ...options, method: asked.method, headers: [...headers, ...given] as never });
  // A server may close a kept connection just as it is used again. Clients retry after that, but not after a 502.
  onward.on("error", () => onward.reusedSocket && !response.headersSent && response.destroy());
  if (credential) onward.end();
  else asked.pipe(onward);
  const [reply] = (await once(onward, "response")) as [IncomingMessage];
  const returned = withoutHops(credential ? replyHeaders(reply.rawHeaders, credential) : reply.rawHeaders);
  response.writeHead(reply.statusCode ?? 502, options.agent ? returned : [...returned, "Connection", "close"]);
  response.flushHeaders();
  pipeline(reply, response, () => options.agent || onward.destroy());
}
