// The only servers are this file's own, on loopback.
import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { connect } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { openGateway } from "../../src/sandbox/gateway/gateway.ts";
import { noNames, proxyTo, registry, registryIdentity, TOKEN } from "../support/registry.js";

const LARGE = "x".repeat(8 << 20);
const FILES = () => ({
  "/in/file": "file",
  "/in/large": LARGE,
  "/in/last": (response) => response.writeHead(200, { connection: "close" }).end("last"),
  "/in/cut": (response) => response.writeHead(200, { "content-length": 9 }).write("part", () => response.destroy()),
  "/in/moved": (response) =>
    response.writeHead(302, { location: "/out", "set-cookie": "session=1", "x-debug": `saw ${TOKEN}` }).end(),
});

/** Its requests all go through one tunnel. */
async function client(origin, { credential, trusts = true, ...options } = {}) {
  const { key, cert, authority } = await registryIdentity();
  const { host, protocol } = new URL(origin);
  const gateway = await openGateway([host], {
    env: {},
    resolve: noNames,
    credentials: [{ url: `${origin}/in/`, authorization: TOKEN, ...credential }],
    tls: { key, cert, ca: trusts ? authority : "" },
    ...options,
  });
  onTestFinished(() => gateway[Symbol.asyncDispose]());
  const [, tunnel] = await once(
    request({ socketPath: gateway.socket, method: "CONNECT", path: host }).end(),
    "connect",
  );
  const socket =
    protocol === "https:" ? connect({ socket: tunnel, servername: "registry.test", ca: authority }) : tunnel;
  const agent = Object.assign(new Agent({ keepAlive: true, maxSockets: 1 }), { createConnection: () => socket });
  return async (path, { body, ...more } = {}) => {
    const [response] = await once(request({ agent, path, ...more }).end(body), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
}

test.each([false, true])("each request in a tunnel is judged by itself (TLS: %s)", async (secure) => {
  const { origin, requests } = await registry(FILES, { secure });
  const ask = await client(origin);
  const headers = { authorization: "Bearer own", "x-http-method-override": "PUT", host: "other.test", accept: "a/b" };
  expect((await ask("/in/file", { headers })).body).toBe("file");
  expect(requests[0].headers).toEqual({
    host: new URL(origin).host,
    accept: "a/b",
    authorization: TOKEN,
    connection: "keep-alive",
  });
  expect((await ask("/in/last")).body).toBe("last");
  expect((await ask("/in/large")).body.length).toBe(LARGE.length);
  expect((await (await client(origin))("/in/file", { method: "HEAD" })).status).toBe(200);
  expect((await ask("/in/file", { method: "PUT", body: "new" })).status).toBe(401);

  const moved = await ask("/in/moved");
  expect(moved.headers.location).toBe("/out");
  expect(JSON.stringify(moved.headers)).not.toMatch(new RegExp(`session|${TOKEN}`));
  await ask("/out");
  await ask("/in/../out");
  expect(requests.filter(({ authorized }) => !authorized).map(({ line }) => line)).toEqual([
    "PUT /in/file",
    "GET /out",
    "GET /in/../out",
  ]);
  await expect(ask("/in/cut")).rejects.toThrow();
});

test("a server that the user's CAs do not vouch for gets nothing, unless their settings say so", async () => {
  const { origin, requests } = await registry(FILES, { secure: true });
  const untrusted = await client(origin, { trusts: false });
  expect(await untrusted("/in/file")).toMatchObject({ status: 502, body: expect.stringContaining("UNABLE_TO_VERIFY") });
  const other = await registry(FILES, { secure: true, host: "other.test" });
  const proxies = { [`other.test:${other.port}`]: await proxyTo(other.port) };
  const misnamed = await client(other.origin, { proxies });
  expect((await misnamed("/in/file")).body).toMatch("ALTNAME_INVALID");
  expect([...requests, ...other.requests]).toEqual([]);

  const unchecked = await client(origin, { trusts: false, credential: { insecure: true } });
  expect((await unchecked("/in/file")).body).toBe("file");
});
