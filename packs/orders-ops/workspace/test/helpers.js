import { once } from "node:events";
import { after, before } from "node:test";
import { createApp } from "../src/app.js";

export const linesOf = (quantities) => Object.entries(quantities).map(([sku, quantity]) => ({ sku, quantity }));

/** Serves the API for the tests of one file. */
export function useApi() {
  const server = createApp();
  before(() => once(server.listen(0, "127.0.0.1"), "listening"));
  after(() => {
    server.close();
    server.closeAllConnections();
  });

  async function send(method, path, body) {
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, {
      method,
      body: body && JSON.stringify(body),
    });
    const isJson = response.headers.get("content-type").startsWith("application/json");
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  }

  const post = (path, body) => send("POST", path, body);
  const order = { store: "ber", customer: "cus_1", placedAt: "2025-12-03T12:00:00Z", lines: linesOf({ "GRIND-H": 2 }) };
  return {
    send,
    post,
    get: (path) => send("GET", path),
    place: (fields) => post("/v1/orders", { ...order, ...fields }),
  };
}
