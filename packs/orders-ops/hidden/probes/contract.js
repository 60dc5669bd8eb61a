// What clients already rely on: "shapes" checks the fields of every answer, and "rules" what is allowed and refused.
import { act, call, get, linesOf, place, placePaid, request, same, send } from "./kit.js";
import { hasUnpaidRefund, seedOrders, statusOf } from "./model.js";

const integers = (names) => Object.fromEntries(names.split(" ").map((name) => [name, Number.isInteger]));
const isText = (value) => typeof value === "string";
const isTextOrNull = (value) => value === null || isText(value);
const isTime = (value) => /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/.test(value);

const REFUND = {
  id: isText,
  refundedAt: isTime,
  ...integers("amount"),
  lines: [{ sku: isText, ...integers("quantity") }],
};
const ORDER = {
  id: isText,
  store: isText,
  customer: isText,
  status: isText,
  placedAt: isTime,
  coupon: isTextOrNull,
  currency: isText,
  lines: [{ sku: isText, ...integers("quantity unitPrice discount net") }],
  totals: integers("subtotal discount shipping tax total refunded"),
  refunds: [REFUND],
};
const REPORT = { store: isText, currency: isText, days: [{ day: isText, ...integers("orders sales tax refunds") }] };

function conforms(value, shape, where) {
  if (typeof shape === "function") return same(shape(value), true, `Whether ${where} may be ${JSON.stringify(value)}`);
  if (Array.isArray(shape)) {
    same(Array.isArray(value), true, `Whether ${where} is a list`);
    for (const item of value) conforms(item, shape[0], `${where}[]`);
    return;
  }
  same(Object.keys(value ?? {}).sort(), Object.keys(shape).sort(), `The fields of ${where}`);
  for (const [name, inner] of Object.entries(shape)) conforms(value[name], inner, `${where}.${name}`);
}

async function shapes() {
  const lines = linesOf({ "TEA-100": 2, "GIFT-S": 1 });
  const order = await place({ store: "tyo", coupon: "CLUB10", placedAt: "2026-05-01T08:00:00+09:00" });
  conforms(order, ORDER, "a new order");
  conforms(await call("PATCH", `/v1/orders/${order.id}`, { lines }), ORDER, "an amended order");
  conforms(await act(order, "pay"), ORDER, "a paid order");
  conforms(await act(order, "refunds", { lines: linesOf({ "TEA-100": 1 }) }), REFUND, "a new refund");
  conforms(await act(order, "ship"), ORDER, "a shipped order");
  conforms(await act(await place(), "cancel"), ORDER, "a cancelled order");
  for (const query of ["limit=100", "to=2025-11-04&limit=100"])
    conforms(await get(`/v1/orders?${query}`), { orders: [ORDER], nextCursor: isTextOrNull }, "a list");
  conforms(await get("/v1/reports/daily?store=ber&from=2025-11-01&to=2025-11-09"), REPORT, "the report");
  conforms((await send("GET", "/v1/orders/ord_1")).body, { error: { code: isText, message: isText } }, "an error");

  const { id, totals } = await place({ customer: 'Bar "Nine", east', placedAt: "2026-05-01T15:00:00Z" });
  const [tax, total] = [totals.tax, totals.total].map((amount) => (amount / 100).toFixed(2));
  same(
    await get(`/v1/exports/orders.csv?customer=${encodeURIComponent('Bar "Nine", east')}`),
    `id,store,day,customer,status,currency,tax,total,refunded\n${id},nyc,2026-05-01,"Bar ""Nine"", east",pending,USD,${tax},${total},0.00\n`,
    "The export",
  );
}

async function rules() {
  same(await get("/health"), { status: "ok" }, "/health");
  same((await get("/v1/orders")).orders.length, 25, "The usual size of a page");
  const facts = ({ store, customer, coupon, lines, refunds }) => ({
    ...{ store, customer, coupon },
    lines: lines.map(({ sku, quantity, unitPrice }) => [sku, quantity, unitPrice]),
    refunds: refunds.map(({ amount }) => amount),
  });
  for (const order of seedOrders().filter(({ refunds }, at) => at % 12 === 0 || refunds.length > 0)) {
    if (hasUnpaidRefund(order)) continue;
    const answer = await get(`/v1/orders/${order.id}`);
    same([answer.status, facts(answer)], [statusOf(order), facts(order)], `The record of ${order.id}`);
  }

  const [pending, paid] = [`/v1/orders/${(await place()).id}`, `/v1/orders/${(await placePaid()).id}`];
  const mugs = (quantity) => ({ lines: linesOf({ "MUG-350": quantity }) });
  const refusals = [
    [400, "invalid_request", "POST", "/v1/orders", request({ store: "lon" })],
    [400, "invalid_request", "POST", "/v1/orders", request(mugs(0))],
    [400, "invalid_request", "POST", "/v1/orders", request({ placedAt: "2026-01-05 10:00:00" })],
    [400, "invalid_request", "GET", "/v1/orders?from=2026-02-30"],
    [400, "invalid_request", "GET", "/v1/orders?status=lost"],
    [400, "invalid_request", "GET", "/v1/orders?limit=101"],
    [400, "invalid_request", "GET", "/v1/orders?cursor=nonsense"],
    [400, "invalid_request", "GET", "/v1/reports/daily?store=nyc&from=2026-01-01&to=2026-12-31"],
    [404, "not_found", "GET", "/v1/orders/ord_1"],
    [409, "conflict", "POST", `${pending}/ship`],
    [409, "conflict", "POST", `${pending}/refunds`, mugs(1)],
    [409, "conflict", "POST", `${paid}/pay`],
    [409, "conflict", "POST", `${paid}/cancel`],
    [409, "conflict", "PATCH", paid, mugs(1)],
    [422, "not_refundable", "POST", `${paid}/refunds`, mugs(3)],
    [422, "unknown_sku", "POST", "/v1/orders", request({ lines: linesOf({ "CUP-1": 1 }) })],
    [422, "coupon_refused", "POST", "/v1/orders", request({ coupon: "HARVEST", placedAt: "2026-01-05T10:00:00Z" })],
  ];
  for (const [status, code, method, path, body] of refusals) {
    const answer = await send(method, path, body);
    same([answer.status, answer.body.error?.code], [status, code], `${method} ${path} ${JSON.stringify(body) ?? ""}`);
  }
}

for (const name of process.argv.slice(2)) await { shapes, rules }[name]();
