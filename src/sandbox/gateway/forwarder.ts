// Runs inside a sandbox, and carries connections from its loopback to the gateway's socket.
// Arguments: that socket, the command's process id, and each HOST:PORT of the host's loopback to stand in for.
// It prints the proxy's port and closes its output once all is ready.
import { once } from "node:events";
import { closeSync, openSync, readdirSync, readFileSync, writeSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { codeOf, ifPresent } from "../../base/errors.ts";
import { sendSignal } from "../../base/processes.ts";
import { splice } from "./splice.ts";
import { tunnelTo } from "./tunnel.ts";

const RETRY_MS = 50;
const WATCH_MS = 1000;

const [path = "", command, ...services] = process.argv.slice(2);
// An agent that ends its own servers with `pkill -f node` would otherwise lose its model.
process.title = "holdto-gateway";

const serve = (carry: (client: Socket, gateway: Socket) => void): Server =>
  createServer({ allowHalfOpen: true, noDelay: true }, (client) =>
    carry(client, connect({ path, allowHalfOpen: true })),
  );

/** Another command's forwarder may have the port. Then this one takes over when that has gone. */
async function standIn(service: string, host: string, port: number): Promise<void> {
  try {
    await once(serve((client, gateway) => tunnelTo(service, client, gateway)).listen(port, host), "listening");
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE") setTimeout(standIn, RETRY_MS, service, host, port);
  }
}

/** By the command, or by something that it left running. */
function isNeeded(port: number): boolean {
  const usesProxy = (pid: string): boolean | undefined =>
    /^\d+$/.test(pid) && ifPresent(() => readFileSync(`/proc/${pid}/environ`).includes(`//127.0.0.1:${port}\0`));
  return sendSignal(Number(command), 0) || (ifPresent(() => readdirSync("/proc")) ?? []).some(usesProxy);
}

async function main(): Promise<void> {
  for (const service of services) {
    const [, host = "", port] = /^\[?(.*?)\]?:(\d+)$/.exec(service) ?? [];
    for (const address of host === "localhost" ? ["127.0.0.1", "::1"] : [host])
      await standIn(service, address, Number(port));
  }
  const proxy = serve(splice).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const { port } = proxy.address() as AddressInfo;
  setInterval(() => isNeeded(port) || process.exit(), WATCH_MS);
  writeSync(1, `${port}\n`);
  for (const descriptor of [1, 2]) {
    closeSync(descriptor);
    openSync("/dev/null", "w");
  }
}

void main();
