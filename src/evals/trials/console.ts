// An open trial's screens as real pages. Each request is one of the two calls that an agent would make.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as textOf } from "node:stream/consumers";
import { InputError, messageOf } from "../../base/errors.ts";
import { hrefOf, htmlOf } from "../../worlds/html.ts";
import { OPEN, type Page, SUBMIT } from "../../worlds/screens.ts";
import type { Stepper } from "./stepping.ts";

const MAX_BODY_BYTES = 64 * 1024;
const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy":
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

/** Serves on loopback, under a path that nobody can guess. */
export async function serveConsole(stepper: Stepper, port = 0): Promise<AsyncDisposable & { url: string }> {
  const prefix = `/${randomBytes(16).toString("hex")}`;
  /** What a form has led to, until the browser has followed the redirect. Reloading a page must not submit again. */
  let pending: Page | undefined;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const show = (status: number, page: Page): unknown => response.writeHead(status, HEADERS).end(htmlOf(page, prefix));
    const notice = (status: number, message: string, path = "/"): unknown =>
      show(status, { path, message, title: "That did not work", blocks: [{ link: "Back", to: path }] });
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
    if (!pathname.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    try {
      const path = decodeURIComponent(pathname.slice(prefix.length));
      const isPost = request.method === "POST";
      if (isPost && !(Number(request.headers["content-length"]) <= MAX_BODY_BYTES))
        return notice(413, "That is too long.", path);
      const shown = pending;
      pending = undefined;
      if (!isPost && shown?.path === path) return show(200, shown);
      const values =
        isPost && Object.fromEntries(new URLSearchParams((await textOf(request)).replaceAll("%0D%0A", "%0A")));
      const { data, text, exitCode } = await (values
        ? stepper.call(SUBMIT, { path, form: searchParams.get("form"), values })
        : stepper.call(OPEN, { path }));
      if (exitCode !== 0) return isPost ? notice(422, text, path) : notice(404, text);
      if (!isPost) return show(200, data as Page);
      pending = data as Page;
      return response.writeHead(303, { location: prefix + hrefOf(pending.path) }).end();
    } catch (error) {
      return notice(error instanceof InputError ? 409 : error instanceof URIError ? 400 : 500, messageOf(error));
    }
  }

  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    throw new InputError(`--port ${port} cannot be used (${messageOf(error)}). Choose another, or leave it out.`);
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}/`,
    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
