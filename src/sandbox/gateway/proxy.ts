// An HTTP proxy, for CONNECT and for plain requests, that goes only where it is told it may.
import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from "node:http";
import { connect, type LookupFunction, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { connect as connectTls } from "node:tls";
import { codeOf, messageOf } from "../../base/errors.ts";
import { type Destination, destinationOf, nameOf, readEntry } from "./hosts.ts";
import { splice } from "./splice.ts";
import type { Upstream } from "./upstream.ts";

/** `addresses` are those that were checked: the name is not looked up again, as it might then give others. */
export type Route = { addresses: LookupAddress[] } | { upstream: Upstream };

/** `client` may be destroyed to cut the connection. It rejects when the host cannot be found. */
export type Router = (to: Destination, tunnel: boolean, client: Duplex) => Promise<Route | { refusal: string }>;

type Answer = { status: number; text: string };

const MAX_CONNECTIONS = 1024;
const ONE_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|host)$/i;
const MALFORMED: Answer = { status: 400, text: "holdto: this is a proxy, for CONNECT HOST:PORT and http:// URLs." };

const withoutHops = (raw: string[]): string[] => raw.filter((_, index) => !ONE_HOP.test(raw[index & ~1] ?? ""));

const unreachable = (to: Destination, error: unknown): Answer => ({
  status: 502,
  text: `holdto: ${nameOf(to)} is allowed, but cannot be reached (${codeOf(error) ?? messageOf(error)}).`,
});

/** Many programs show only the status line, so that says it all. */
function turnAway(client: Duplex, { status, text }: Answer): void {
  const head = `HTTP/1.1 ${status} ${text.replace(/[^ -~]/g, " ")}\r\nContent-Type: text/plain\r\nConnection: close`;
  client.end(`${head}\r\nContent-Length: ${Buffer.byteLength(text) + 1}\r\n\r\n${text}\n`, () => client.destroy());
}

/** The connection ends with the client's, also while it is still being made. */
async function dial(to: Destination, route: Route, client: Duplex): Promise<Socket> {
  if (client.destroyed) throw new Error("the client has gone");
  const { host, port } = "upstream" in route ? route.upstream : to;
  const lookup: LookupFunction | undefined =
    "addresses" in route ? (_host, _options, found) => found(null, route.addresses) : undefined;
  const options = { host, port, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true };
  const socket = "upstream" in route && route.upstream.secure ? connectTls(options) : connect(options);
  socket.on("error", () => {});
  client.once("close", () => (client.readableEnded && !socket.connecting ? socket.destroySoon() : socket.destroy()));
  await once(socket, "connect");
  return socket;
}

async function openTunnel(to: Destination, route: Route, client: Duplex): Promise<Socket> {
  const socket = await dial(to, route, client);
  if (!("upstream" in route)) return socket;
  const headers = { host: nameOf(to), ...route.upstream.headers };
  const asking = request({ createConnection: () => socket, method: "CONNECT", path: nameOf(to), headers }).end();
  const [{ statusCode }, , early] = (await once(asking, "connect")) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) throw new Error(`your own proxy answered ${statusCode}`);
  socket.unshift(early);
  return socket;
}

async function tunnel(router: Router, { url = "" }: IncomingMessage, client: Duplex, early: Buffer): Promise<void> {
  const { host, port } = readEntry(url) ?? {};
  if (!host || !port || host.includes("*")) return turnAway(client, MALFORMED);
  const to = { host, port };
  try {
    const route = await router(to, true, client);
    if ("refusal" in route) return turnAway(client, { status: 403, text: route.refusal });
    const server = await openTunnel(to, route, client);
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    client.unshift(early);
    splice(client, server);
  } catch (error) {
    turnAway(client, unreachable(to, error));
  }
}

async function relay(router: Router, asked: IncomingMessage, response: ServerResponse): Promise<void> {
  const { url = "", method, socket: client } = asked;
  const to = /^http:/i.test(url) ? destinationOf(url) : undefined;
  const answer = ({ status, text }: Answer): void => {
    if (response.headersSent) client.destroy();
    else response.writeHead(status, text.replace(/[^ -~]/g, " "), { connection: "close" }).end(`${text}\n`);
  };
  if (!to) return answer(MALFORMED);
  try {
    const route = await router(to, false, client);
    if ("refusal" in route) return answer({ status: 403, text: route.refusal });
    const server = await dial(to, route, client);
    const { host, origin, pathname, search } = new URL(url);
    const login = "upstream" in route ? Object.entries(route.upstream.headers).flat() : [];
    const onward = request({
      createConnection: () => server,
      method,
      path: ("upstream" in route ? origin : "") + pathname + search,
      // The URL's host, which was checked: another name could pick another site at the same address.
      headers: ["Host", host, "Connection", "close", ...login, ...withoutHops(asked.rawHeaders)] as never,
    });
    asked.pipe(onward.on("error", () => {}));
    const [reply] = (await once(onward, "response")) as [IncomingMessage];
    response.writeHead(reply.statusCode ?? 502, [...withoutHops(reply.rawHeaders), "Connection", "close"]);
    response.flushHeaders();
    pipeline(reply, response, () => server.destroy());
  } catch (error) {
    answer(unreachable(to, error));
  }
}

export function createProxy(router: Router): Server {
  const server = createServer({ requestTimeout: 0 }, (asked, response) => relay(router, asked, response));
  server.maxConnections = MAX_CONNECTIONS;
  server.on("connection", (client) => client.on("error", () => {}));
  return server.on("connect", (asked, client, early) => tunnel(router, asked, client, early));
}
