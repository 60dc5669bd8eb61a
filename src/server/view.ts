// `holdto view`.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIP } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { InputError, messageOf } from "../base/errors.ts";
import { openReferee } from "../runs/referee.ts";
import { appOf } from "./app.ts";

/** Serves until `signal` aborts. */
export async function view({ port = 0, host = "127.0.0.1", json = false }, signal: AbortSignal): Promise<number> {
  await using referee = await openReferee({ signal });
  const token = randomBytes(24).toString("hex");
  // Only a name can be rebound to this address, so any number is safe.
  const isOwnHost = (name: string): boolean =>
    name === "localhost" || name === host || isIP(name.replace(/^\[|\]$/g, "")) > 0;
  const server = createAdaptorServer({ fetch: appOf(referee, token, isOwnHost).fetch }) as Server;
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new InputError(`${host}, port ${port}, cannot be used (${messageOf(error)}). Choose another.`);
  }
  const origin = `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  const url = `${origin}/#token=${token}`;
  process.stdout.write(`${json ? JSON.stringify({ url, origin, token }) : url}\n`);
  if (!signal.aborted) await once(signal, "abort");
  server.close();
  server.closeAllConnections();
  return 0;
}
