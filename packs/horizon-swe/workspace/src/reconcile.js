import { parseCsv } from "./csv.js";
import { placesOf } from "./money.js";
import { netByAccount } from "./rules.js";

/** The lines of a bank statement (date, amount, text) that no entry of that day and amount accounts for. */
export function unmatched(state, accountId, statement) {
  const { currency } = state.accounts.get(accountId);
  const open = state.entries.map(({ at, legs }) => `${at.slice(0, 10)} ${netByAccount(legs).get(accountId)}`);
  return parseCsv(statement).filter(({ date, amount }) => {
    const index = open.indexOf(`${date} ${Math.round(Number(amount) * 10 ** placesOf(currency))}`);
    if (index >= 0) open.splice(index, 1);
    return index < 0;
  });
}
