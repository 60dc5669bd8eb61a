// From a stored row to an entry, whose legs name accounts by their present ids.
import { LedgerError } from "./errors.js";
import { fromHundredths } from "./money.js";

export const FORMAT = 3;

function fromRelease2(row, accounts) {
  const at = new Date(row.ts * 1000).toISOString();
  const { currency } = accounts.resolve(row.from, at);
  const amount = fromHundredths(row.cents, currency);
  const fee = fromHundredths(row.fee ?? 0, currency);
  const legs = [
    { account: row.from, amount: -amount - fee },
    { account: row.to, amount },
  ];
  if (fee) legs.push({ account: `fees-${currency.toLowerCase()}`, amount: fee });
  return { id: `e${row.n}`, at, client: row.by, memo: row.memo ?? "", legs, meta: {}, reverses: null };
}

/** Returns undefined for a row that moves no money. */
export function toEntry(row, accounts) {
  const old = row.v === undefined;
  if (!old && row.v !== FORMAT) throw new LedgerError("corrupt", `a row is in the unknown format ${row.v}`);
  if (old && row.cents === undefined) return undefined;
  const { id, at, client, memo, legs, meta, reverses } = old ? fromRelease2(row, accounts) : row;
  const resolved = legs.map(({ account, amount }) => ({ account: accounts.resolve(account, at).id, amount }));
  return { id, at, client, memo, legs: resolved, meta, reverses, old };
}

export function toRow({ id, at, client, memo, legs, meta, reverses }) {
  return { v: FORMAT, id, at, client, memo, legs, meta, reverses };
}
