// An HTTP proxy, for CONNECT and for plain requests, that goes only where it is told it may.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { credentialFor } from "./credentials.ts";
import { dial, openTunnel, type Route } from "./dial.ts";
import { type Destination, destinationOf, readEntry } from "./hosts.ts";
import { interceptor } from "./intercept.ts";
import { type Answer, answer, relay, statusLine, unreachable } from "./relay.ts";
import type { GatewaySettings } from "./settings.ts";
import { splice } from "./splice.ts";

/** `client` may be destroyed to cut the connection. It rejects when the host cannot be found. */
export type Router = (to: Destination, tunnel: boolean, client: Duplex) => Promise<Route | { refusal: string }>;

const MAX_CONNECTIONS = 1024;
const MALFORMED: Answer = { status: 400, text: "holdto: this is a proxy, for CONNECT HOST:PORT and http:// URLs." };

function turnAway(client: Duplex, { status, text }: Answer): void {
  const head = `HTTP/1.1 ${status} ${statusLine(text)}\r\nContent-Type: text/plain\r\nConnection: close`;
  client.end(`${head}\r\nContent-Length: ${Buffer.byteLength(text) + 1}\r\n\r\n${text}\n`, () => client.destroy());
}

export function createProxy(router: Router, settings: GatewaySettings): Server {
  const intercept = interceptor(settings);

  async function tunnel({ url = "" }: IncomingMessage, client: Duplex, early: Buffer): Promise<void> {
    const { host, port } = readEntry(url) ?? {};
    if (!host || !port || host.includes("*")) return turnAway(client, MALFORMED);
    const to = { host, port };
    try {
      const route = await router(to, true, client);
      if ("refusal" in route) return turnAway(client, { status: 403, text: route.refusal });
      const carry = intercept(to, route) ?? splice.bind(null, await openTunnel(to, route, client));
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      client.unshift(early);
      carry(client);
    } catch (error) {
      turnAway(client, unreachable(to, error));
    }
  }

  async function plain(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: text = "", method, socket: client } = asked;
    const to = /^http:/i.test(text) ? destinationOf(text) : undefined;
    if (!to) return answer(response, MALFORMED);
    try {
      const route = await router(to, false, client);
      if ("refusal" in route) return answer(response, { status: 403, text: route.refusal });
      const server = await dial(to, route, client);
      const url = new URL(text);
      const login = "upstream" in route ? Object.entries(route.upstream.headers).flat() : [];
      const onward = {
        createConnection: () => server,
        path: ("upstream" in route ? url.origin : "") + url.pathname + url.search,
        // The URL's host, which was checked: another name could pick another site at the same address.
        headers: ["Host", url.host, "Connection", "close", ...login],
      };
      await relay(asked, response, onward, credentialFor(settings.credentials ?? [], method, url));
    } catch (error) {
      answer(response, unreachable(to, error));
    }
  }

  const server = createServer({ requestTimeout: 0 }, plain);
  server.maxConnections = MAX_CONNECTIONS;
  server.on("connection", (client) => client.on("error", () => {}));
  return server.on("connect", tunnel);
}
