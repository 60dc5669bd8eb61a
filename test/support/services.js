import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer as createWebServer } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { postgresPrograms } from "../../scripts/lib/needs.js";

export { freePort, startPostgres, startRedis } from "../../scripts/lib/services.js";

/** One server for the tests of a `describe`. The function that comes back gives it. */
export function serviceForSuite(start) {
  let server;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server?.remove());
  return () => server;
}

/** All that a database holds, with the text in its objects as text. */
export function dumpOf(url) {
  const options = { env: { PGOPTIONS: "-c bytea_output=escape" }, encoding: "utf8" };
  // A random key guards each dump.
  return execFileSync(join(postgresPrograms(), "pg_dump"), [url], options).replace(/^\\(un)?restrict .*/gm, "");
}

/** Gives the port of a server on loopback that lasts as long as the test. */
export async function listening(onConnection) {
  const server = createServer((socket) => onConnection(socket.on("error", () => {}))).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address().port;
}

/** A web server on loopback that answers with `text` for as long as the test lasts. `asked` has each request's path. */
export async function answering(text) {
  const asked = [];
  const server = createWebServer((request, response) => {
    asked.push(request.url);
    response.end(text);
  });
  const port = await listening((socket) => server.emit("connection", socket));
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, asked };
}

/** A command that prints what `url` answers, and nothing if it cannot be reached. */
export const fetchCommand = (url) => `node -e 'fetch("${url}").then((r) => r.text()).then(console.log, () => {})'`;

/** Another URL for the server at `url`, by a way that can break after a request has been carried out. */
export async function relay(url) {
  const target = new URL(url);
  let [isLosing, lost] = [false, 0];
  const port = await listening((near) => {
    const far = connect(target.port, target.hostname).on("error", () => {});
    near.on("close", () => far.destroy()).pipe(far);
    far.on("close", () => near.destroy());
    far.on("data", (answer) => {
      if (!isLosing) return near.write(answer);
      [isLosing, lost] = [false, lost + 1];
      near.destroy();
    });
  });
  return {
    url: Object.assign(new URL(url), { port }).href,
    lost: () => lost,
    loseNextAnswer() {
      isLosing = true;
    },
  };
}
