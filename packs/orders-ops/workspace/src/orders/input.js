// Checks the form of requests. Whether they make sense for an order is the service's business.
import { countDays, isDay, isTimestamp } from "../lib/dates.js";
import { invalid } from "../lib/errors.js";
import { STATUSES } from "./status.js";

const MAX_LINES = 50;
const MAX_QUANTITY = 999;
const MAX_REPORT_DAYS = 92;
const PAGE = { usual: 25, most: 100 };

const isBetween = (value, least, most) => Number.isInteger(value) && value >= least && value <= most;

function object(value, name) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw invalid(`${name} must be an object`);
  return value;
}

function text(value, name) {
  if (typeof value !== "string" || value === "") throw invalid(`${name} must be a string`);
  return value;
}

function store(value, reference) {
  if (!reference.stores.has(value)) throw invalid("store must be the id of a store");
  return value;
}

function optionalTimestamp(value, name) {
  if (value !== undefined && !isTimestamp(value)) throw invalid(`${name} must be a timestamp with an offset`);
  return value;
}

function optionalDay(value, name) {
  if (value !== undefined && !isDay(value)) throw invalid(`${name} must be a date, as YYYY-MM-DD`);
  return value;
}

function lines(value) {
  if (!Array.isArray(value) || !isBetween(value.length, 1, MAX_LINES))
    throw invalid(`lines must have 1 to ${MAX_LINES} entries`);
  const read = value.map((line) => {
    const { sku, quantity } = object(line, "A line");
    if (!isBetween(quantity, 1, MAX_QUANTITY)) throw invalid(`quantity must be from 1 to ${MAX_QUANTITY}`);
    return { sku: text(sku, "sku"), quantity };
  });
  if (new Set(read.map(({ sku }) => sku)).size < read.length) throw invalid("A sku may be on one line only");
  return read;
}

function range(query) {
  const [from, to] = [optionalDay(query.from, "from"), optionalDay(query.to, "to")];
  if (from && to && from > to) throw invalid("from must not be after to");
  return { from, to };
}

export function readOrder(body, reference) {
  const given = object(body, "The body");
  return {
    store: store(given.store, reference),
    customer: text(given.customer, "customer"),
    placedAt: optionalTimestamp(given.placedAt, "placedAt"),
    coupon: given.coupon === undefined || given.coupon === null ? null : text(given.coupon, "coupon"),
    lines: lines(given.lines),
  };
}

export const readAmendment = (body) => ({ lines: lines(object(body, "The body").lines) });

export function readRefund(body) {
  const given = object(body, "The body");
  return { refundedAt: optionalTimestamp(given.refundedAt, "refundedAt"), lines: lines(given.lines) };
}

export function readFilter(query, reference) {
  const statuses = query.status?.split(",");
  if (statuses?.some((status) => !STATUSES.includes(status))) throw invalid(`status takes ${STATUSES.join(", ")}`);
  return {
    store: query.store === undefined ? undefined : store(query.store, reference),
    customer: query.customer,
    statuses,
    ...range(query),
  };
}

export function readPaging(query) {
  const limit = Number(query.limit ?? PAGE.usual);
  if (!isBetween(limit, 1, PAGE.most)) throw invalid(`limit must be from 1 to ${PAGE.most}`);
  return { limit, cursor: query.cursor };
}

export function readReportRange(query, reference) {
  const { from, to } = range(query);
  if (!from || !to) throw invalid("from and to are required");
  if (countDays(from, to) > MAX_REPORT_DAYS) throw invalid(`A report covers ${MAX_REPORT_DAYS} days at most`);
  return { store: store(query.store, reference), from, to };
}
