// The gateway's own connections: to a server, or to the user's proxy.
import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import { type Destination, nameOf } from "./hosts.ts";
import type { Upstream } from "./upstream.ts";

/** `addresses` are those that were checked: the name is not looked up again, as it might then give others. */
export type Route = { addresses: LookupAddress[] } | { upstream: Upstream };

/** TLS names no address. */
export const serverName = (host: string): string | undefined => (isIP(host) ? undefined : host);

/** The connection ends with the client's, also while it is still being made. */
export async function dial(to: Destination, route: Route, client: Duplex): Promise<Socket> {
  if (client.destroyed) throw new Error("the client has gone");
  const { host, port } = "upstream" in route ? route.upstream : to;
  const lookup: LookupFunction | undefined =
    "addresses" in route ? (_host, _options, found) => found(null, route.addresses) : undefined;
  const options = { host, port, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true };
  const isSecure = "upstream" in route && route.upstream.secure;
  const socket = isSecure ? connectTls({ ...options, servername: serverName(host) }) : connect(options);
  const end = (): void => void (client.readableEnded && !socket.connecting ? socket.destroySoon() : socket.destroy());
  client.once("close", end);
  socket.on("error", () => {}).once("close", () => client.off("close", end));
  await once(socket, "connect");
  return socket;
}

export async function openTunnel(to: Destination, route: Route, client: Duplex): Promise<Socket> {
  const socket = await dial(to, route, client);
  if (!("upstream" in route)) return socket;
  const headers = { host: nameOf(to), ...route.upstream.headers };
  const asking = request({ createConnection: () => socket, method: "CONNECT", path: nameOf(to), headers }).end();
  const [{ statusCode }, , early] = (await once(asking, "connect")) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`your own proxy answered ${statusCode}`);
  }
  socket.unshift(early);
  return socket;
}
