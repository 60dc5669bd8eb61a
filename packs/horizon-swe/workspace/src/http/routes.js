import { readClient, readLimit } from "../requests.js";

function listAccounts({ state }) {
  const describe = ({ id, currency, closed }) => ({ id, currency, closed, balance: state.balance(id) });
  return { body: { accounts: state.accounts.all().map(describe) } };
}

function listEntries({ state }, { query }) {
  const limit = readLimit(query.get("limit"));
  const start = query.has("after") ? state.positionOf(query.get("after")) + 1 : 0;
  const entries = state.entries.slice(start, start + limit).map((entry) => state.present(entry));
  return { body: { entries, next: start + limit < state.entries.length ? entries.at(-1).id : null } };
}

function showEntry({ state }, _request, id) {
  return { body: state.present(state.entry(id)) };
}

async function postEntry(ledger, { headers, json }) {
  return { status: 201, body: await ledger.post(readClient(headers["x-client"]), await json()) };
}

async function reverseEntry(ledger, { headers, json }, id) {
  return { status: 201, body: await ledger.reverse(readClient(headers["x-client"]), id, await json()) };
}

export const ROUTES = [
  ["GET", /^\/health$/, () => ({ body: { ok: true } })],
  ["GET", /^\/accounts$/, listAccounts],
  ["GET", /^\/entries$/, listEntries],
  ["GET", /^\/entries\/([\w-]+)$/, showEntry],
  ["POST", /^\/entries$/, postEntry],
  ["POST", /^\/entries\/([\w-]+)\/reversal$/, reverseEntry],
];
