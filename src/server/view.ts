// `holdto view`.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIP } from "node:net";
import { parseArgs } from "node:util";
import { createAdaptorServer } from "@hono/node-server";
import { codeOf, exitCodeOfError, InputError, messageOf } from "../base/errors.ts";
import { openReferee } from "../runs/referee.ts";
import { SOCKET_VARIABLE } from "../tools/variables.ts";
import { appOf } from "./app.ts";

const HELP = `Usage: holdto view [--port N] [--host ADDRESS] [--json]

Serves the dashboard and its HTTP API until it is interrupted, and prints its URL. Whoever has that URL has your rights.

Options:
  --port <n>        any free one by default
  --host <address>  127.0.0.1 by default; any other sends the token over the network as it is

Example:
  holdto view --port 4300
`;
const OPTIONS = {
  port: { type: "string" },
  host: { type: "string" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

async function serve({ port = "0", host = "127.0.0.1", json = false }): Promise<void> {
  if (process.env[SOCKET_VARIABLE]) throw new InputError("`view` is the owner's verb, and is refused to the agent.");
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw new InputError("--port must be a whole number up to 65535.");
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => stop.abort());
  await using referee = await openReferee({ signal: stop.signal });
  const token = randomBytes(24).toString("hex");
  // Only a name can be rebound to this address, so any number is safe.
  const isOwnHost = (name: string): boolean =>
    name === "localhost" || name === host || isIP(name.replace(/^\[|\]$/g, "")) > 0;
  const server = createAdaptorServer({ fetch: appOf(referee, token, isOwnHost).fetch }) as Server;
  try {
    await once(server.listen(Number(port), host), "listening");
  } catch (error) {
    throw new InputError(`${host}, port ${port}, cannot be used (${messageOf(error)}). Choose another.`);
  }
  const origin = `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  const url = `${origin}/#token=${token}`;
  process.stdout.write(`${json ? JSON.stringify({ url, origin, token }) : url}\n`);
  if (!stop.signal.aborted) await once(stop.signal, "abort");
  server.close();
  server.closeAllConnections();
}

export async function view(args: string[]): Promise<number> {
  try {
    const { values } = parseArgs({ args, options: OPTIONS });
    if (values.help) process.stdout.write(HELP);
    else await serve(values);
    return 0;
  } catch (error) {
    if (args.includes("--json")) process.stdout.write(`${JSON.stringify({ error: messageOf(error) })}\n`);
    process.stderr.write(`holdto: ${messageOf(error)}\n`);
    return exitCodeOfError(error) ?? (codeOf(error)?.startsWith("ERR_PARSE_ARGS") ? 2 : 5);
  }
}
