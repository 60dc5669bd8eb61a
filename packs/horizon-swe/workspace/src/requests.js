// The shape of what clients send. What depends on the state of the ledger is in rules.js.
import { LedgerError } from "./errors.js";

const MAX_LEGS = 50;
const MAX_MEMO = 500;
const MAX_AMOUNT = 10 ** 13;

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function need(condition, message) {
  if (!condition) throw new LedgerError("bad_request", message);
}

function needOnly(value, names, what) {
  need(isObject(value), `${what} must be an object`);
  for (const name of Object.keys(value)) need(names.includes(name), `${what} has the unknown field ${name}`);
}

function readMemo(memo = "") {
  need(typeof memo === "string" && memo.length <= MAX_MEMO, `memo must be text of at most ${MAX_MEMO} characters`);
  return memo;
}

function readLeg(leg) {
  needOnly(leg, ["account", "amount"], "a leg");
  const { account, amount } = leg;
  need(typeof account === "string", "a leg needs an account");
  need(Number.isInteger(amount) && amount !== 0, "an amount must be a whole number other than 0");
  need(Math.abs(amount) <= MAX_AMOUNT, "an amount is too large");
  return { account, amount };
}

export function parseBody(text) {
  try {
    return text === "" ? {} : JSON.parse(text);
  } catch {
    throw new LedgerError("bad_request", "the body is not JSON");
  }
}

export function readClient(client) {
  need(typeof client === "string" && /^[ -~]{1,64}$/.test(client), "the client must be 1 to 64 printable characters");
  return client;
}

export function readPosting(body) {
  needOnly(body, ["legs", "memo", "meta"], "the body");
  const { legs, memo, meta = {} } = body;
  need(Array.isArray(legs) && legs.length >= 2 && legs.length <= MAX_LEGS, `there must be 2 to ${MAX_LEGS} legs`);
  need(isObject(meta) && Object.values(meta).every((value) => typeof value === "string"), "meta must hold only text");
  return { legs: legs.map(readLeg), memo: readMemo(memo), meta };
}

export function readReversal(body) {
  needOnly(body, ["memo"], "the body");
  return { memo: readMemo(body.memo) };
}

export function readLimit(text) {
  const limit = Number(text ?? 100);
  need(Number.isInteger(limit) && limit >= 1 && limit <= 1000, "limit must be from 1 to 1000");
  return limit;
}
