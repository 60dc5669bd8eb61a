// Loaded into each Node process of an agent's. Before Node 24, `fetch` and `https` pay no heed to HTTPS_PROXY, so this
// sends their connections through the gateway.

import { type AddressInfo, connect, createServer, Socket } from "node:net";
import { tunnelTo } from "./tunnel.ts";

const IS_LOCAL = /^(localhost|.*\.localhost|127\..*|0\.0\.0\.0|::1?)$/i;
const proxyPort = Number(/^http:\/\/127\.0\.0\.1:(\d+)$/.exec(process.env.HTTPS_PROXY ?? "")?.[1]);
const ports = new Map<string, number>();

/** A port of this process's own that leads to HOST:PORT. With no host to look up, `listen` has its port at once. */
function portFor(service: string): number | undefined {
  if (!ports.has(service)) {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) =>
      tunnelTo(service, client.unref(), connect({ host: "127.0.0.1", port: proxyPort, allowHalfOpen: true }).unref()),
    );
    const address = server.listen({ port: 0, exclusive: true }).unref().address() as AddressInfo | null;
    if (address) ports.set(service, address.port);
  }
  return ports.get(service);
}

const direct = Socket.prototype.connect as (...args: unknown[]) => Socket;

function throughGateway(this: Socket, ...args: unknown[]): Socket {
  // Node's own callers pass one array of the options and the listener. Others may pass a port and a host.
  const given: unknown[] = Array.isArray(args[0]) ? args[0] : args;
  const options = (typeof given[0] === "object" ? given[0] : { port: given[0], host: given[1] }) as Record<
    string,
    unknown
  >;
  const { host, port, path } = options;
  const isOutside = !path && typeof host === "string" && !IS_LOCAL.test(host);
  const own = isOutside && portFor(`${host.includes(":") ? `[${host}]` : host}:${port}`);
  if (!own) return direct.apply(this, args);
  return direct.call(
    this,
    { ...options, host: "127.0.0.1", port: own },
    ...given.filter((each) => typeof each === "function"),
  );
}

if (proxyPort) Socket.prototype.connect = throughGateway as Socket["connect"];
