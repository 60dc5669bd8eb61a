// A tunnel to a registry that has credentials ends here, so that each request in it can be read.
import { once as event } from "node:events";
import { Agent, createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { connect, createSecureContext, TLSSocket } from "node:tls";
import { once } from "../../base/once.ts";
import { credentialFor, credentialsAt } from "./credentials.ts";
import { openTunnel, type Route, serverName } from "./dial.ts";
import type { Destination } from "./hosts.ts";
import { answer, relay, unreachable } from "./relay.ts";
import type { GatewaySettings } from "./settings.ts";

/** Undefined for a destination without credentials. Otherwise it gives what takes over the client's connection. */
export type Interceptor = (to: Destination, route: Route) => ((client: Duplex) => void) | undefined;

/** Keeps the connection to the server for the client's next request. */
function agentFor(open: () => Promise<Duplex>): Agent {
  const createConnection = (_options: unknown, done: (error: unknown, socket?: Duplex) => void): void =>
    void open().then(
      (socket) =>
        done(
          null,
          socket.once("end", () => socket.destroy()),
        ),
      done,
    );
  return Object.assign(new Agent({ keepAlive: true, maxSockets: 1 }), { createConnection });
}

export function interceptor({ credentials = [], tls }: GatewaySettings): Interceptor {
  const shown = once(() => createSecureContext({ key: tls?.key, cert: tls?.cert }));
  const trusted = once(() => createSecureContext({ ca: tls?.ca }));

  return (to, route) => {
    const here = credentialsAt(credentials, to);
    if (!here[0]) return undefined;
    const { origin, host, protocol } = new URL(here[0].url);
    const isSecure = protocol === "https:";

    async function open(client: Duplex): Promise<Duplex> {
      const socket = await openTunnel(to, route, client);
      if (!isSecure) return socket;
      const name = new URL(origin).hostname.replace(/^\[|\]$/g, "");
      const checks = { secureContext: trusted(), rejectUnauthorized: !here.every(({ insecure }) => insecure) };
      const secured = connect({ socket, host: name, servername: serverName(name), ...checks }).on("error", () => {});
      await event(secured, "secureConnect");
      return secured;
    }

    async function serve(agent: Agent, asked: IncomingMessage, response: ServerResponse): Promise<void> {
      if (!asked.url?.startsWith("/")) return answer(response, { status: 400, text: "holdto: that is not a path." });
      const url = new URL(origin + asked.url);
      const credential = credentialFor(here, asked.method, url);
      const path = credential ? url.pathname + url.search : asked.url;
      await relay(asked, response, { agent, path, headers: ["Host", host] }, credential);
    }

    return (client) => {
      const agent = agentFor(() => open(client));
      const near = isSecure
        ? new TLSSocket(client, { isServer: true, secureContext: shown(), ALPNProtocols: ["http/1.1"] })
        : client;
      near.on("error", () => client.destroy()).once("close", () => agent.destroy());
      createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (asked, response) =>
        serve(agent, asked, response).catch((error) => answer(response, unreachable(to, error))),
      ).emit("connection", near);
    };
  };
}
