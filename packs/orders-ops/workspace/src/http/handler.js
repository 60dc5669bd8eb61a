import { ApiError, invalid, notFound } from "../lib/errors.js";

const MAX_BODY_BYTES = 64 * 1024;

async function readJson(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw invalid("The body is too large");
  if (size === 0) return undefined;
  try {
    return JSON.parse(Buffer.concat(chunks).toString("utf8"));
  } catch {
    throw invalid("The body is not JSON");
  }
}

function compile([route, handle]) {
  const [method, path] = route.split(" ");
  const pattern = new RegExp(`^${path.replaceAll(".", "\\.").replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`);
  return { method, pattern, handle };
}

async function dispatch(routes, request) {
  const url = new URL(request.url, "http://localhost");
  for (const { method, pattern, handle } of routes) {
    const match = method === request.method && pattern.exec(url.pathname);
    if (!match) continue;
    return handle({ params: match.groups, query: Object.fromEntries(url.searchParams), body: await readJson(request) });
  }
  throw notFound(`No route for ${request.method} ${url.pathname}`);
}

function failure(error, log) {
  if (error instanceof ApiError)
    return { status: error.status, json: { error: { code: error.code, message: error.message } } };
  log("error", "unhandled", { error: error.stack });
  return { status: 500, json: { error: { code: "internal", message: "Something went wrong" } } };
}

/** `table` maps "METHOD /path/:param" to a function that returns `{ status?, json }` or `{ csv }`. */
export function createHandler(table, log) {
  const routes = Object.entries(table).map(compile);
  return async (request, response) => {
    const started = performance.now();
    const { status = 200, json, csv } = await dispatch(routes, request).catch((error) => failure(error, log));
    response.writeHead(status, { "content-type": `${json ? "application/json" : "text/csv"}; charset=utf-8` });
    response.end(json ? JSON.stringify(json) : csv);
    log("info", "request", {
      method: request.method,
      path: request.url,
      status,
      ms: Math.round(performance.now() - started),
    });
  };
}
