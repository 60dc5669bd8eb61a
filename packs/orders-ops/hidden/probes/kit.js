// What the probes share: requests, comparisons that say what went wrong, and seeded baskets.
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { isDeepStrictEqual } from "node:util";
import { products } from "./model.js";

export function fail(reason) {
  console.log(reason);
  process.exit(1);
}

export function same(actual, expected, what) {
  if (!isDeepStrictEqual(actual, expected))
    fail(`${what}: expected ${JSON.stringify(expected)}, but got ${JSON.stringify(actual)}`);
}

export function sameIds(actual, expected, what) {
  const [got, wanted] = [actual, expected].map((orders) => orders.map(({ id }) => id));
  const faults = Object.entries({
    missing: wanted.filter((id) => !got.includes(id)),
    "not wanted": got.filter((id) => !wanted.includes(id)),
    repeated: got.filter((id, at) => got.indexOf(id) < at),
  }).filter(([, ids]) => ids.length > 0);
  if (faults.length > 0) fail(`${what}: ${faults.map(([fault, ids]) => `${fault} ${ids.slice(0, 8)}`).join("; ")}`);
}

// Not fetch, which would double the time that a probe takes.
export async function send(method, path, body) {
  try {
    const headers = body ? { "content-type": "application/json" } : {};
    const sent = httpRequest(new URL(path, process.env.URL), { method, headers }).end(body && JSON.stringify(body));
    const [response] = await once(sent, "response");
    let text = "";
    for await (const chunk of response.setEncoding("utf8")) text += chunk;
    const isJson = response.headers["content-type"]?.startsWith("application/json");
    return { status: response.statusCode, body: isJson ? JSON.parse(text) : text };
  } catch (error) {
    fail(`${method} ${path} got no usable answer: ${error.message}`);
  }
}

export async function call(method, path, body) {
  const answer = await send(method, path, body);
  if (answer.status >= 300)
    fail(`${method} ${path} ${JSON.stringify(body) ?? ""} answered ${answer.status} ${JSON.stringify(answer.body)}`);
  return answer.body;
}

export const get = (path) => call("GET", path);
export const act = ({ id }, action, body) => call("POST", `/v1/orders/${id}/${action}`, body);
export const linesOf = (quantities) => Object.entries(quantities).map(([sku, quantity]) => ({ sku, quantity }));

export const request = (fields) => ({
  store: "nyc",
  customer: "cus_9000",
  lines: linesOf({ "MUG-350": 2 }),
  ...fields,
});
export const place = (fields) => call("POST", "/v1/orders", request(fields));
export const placePaid = async (fields) => act(await place(fields), "pay");

/** Follows the cursors. `between` gets each page's orders before the next is asked for. */
export async function walk(query, between) {
  const orders = [];
  for (let cursor = "", pages = 0; pages < 500; pages++) {
    const page = await get(`/v1/orders?${query}${cursor}`);
    if (cursor && !between && page.orders.length === 0) fail(`${query}: the last page had a nextCursor`);
    orders.push(...page.orders);
    await between?.(page.orders);
    if (page.nextCursor === null) return orders;
    cursor = `&cursor=${encodeURIComponent(page.nextCursor)}`;
  }
  fail(`${query}: the cursors never come to an end`);
}

export async function exported(query) {
  const [header, ...rows] = (await get(`/v1/exports/orders.csv?${query}`)).trim().split(/\r?\n/);
  return rows.map((row) => Object.fromEntries(row.split(",").map((cell, at) => [header.split(",")[at], cell])));
}

let state = (Number(process.env.HOLDTO_SEED ?? 0) % 1_000_000) * 1009 + 20_011;

export function below(limit) {
  state = (state * 48_271) % 2_147_483_647;
  return state % limit;
}

export const pick = (items) => items[below(items.length)];

export function basket() {
  const skus = new Set(Array.from({ length: 1 + below(4) }, () => pick(Object.keys(products))));
  const isCheap = (sku) => products[sku].prices.USD < 500;
  return [...skus].map((sku) => ({ sku, quantity: 1 + below(isCheap(sku) ? 24 : 3) }));
}
