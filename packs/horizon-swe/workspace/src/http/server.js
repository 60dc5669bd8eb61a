import { createServer } from "node:http";
import { LedgerError } from "../errors.js";
import { parseBody } from "../requests.js";
import { ROUTES } from "./routes.js";

const MAX_BODY_BYTES = 64 * 1024;

async function readJson(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new LedgerError("bad_request", "the body is too large");
  return parseBody(Buffer.concat(chunks).toString("utf8"));
}

async function answer(ledger, request) {
  const { pathname, searchParams: query } = new URL(request.url, "http://ledger");
  for (const [method, pattern, handle] of ROUTES) {
    const match = method === request.method && pattern.exec(pathname);
    if (match) return handle(ledger, { headers: request.headers, query, json: () => readJson(request) }, match[1]);
  }
  throw new LedgerError("not_found", `there is no ${request.method} ${pathname}`);
}

function failure(error) {
  if (error instanceof LedgerError)
    return { status: error.status, body: { error: error.code, message: error.message } };
  console.error(error);
  return { status: 500, body: { error: "internal", message: "see the service's log" } };
}

export function createLedgerServer(ledger) {
  return createServer(async (request, response) => {
    const { status = 200, body } = await answer(ledger, request).catch(failure);
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify(body));
  });
}
