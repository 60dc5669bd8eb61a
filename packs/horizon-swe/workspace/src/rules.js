import { LedgerError } from "./errors.js";
import { describeAmount } from "./money.js";

/** The net effect of some legs on each account. An account may have several legs in one entry. */
export function netByAccount(legs) {
  const net = new Map();
  for (const { account, amount } of legs) net.set(account, (net.get(account) ?? 0) + amount);
  return net;
}

/** Throws unless these legs may be posted now. */
export function checkLegs(legs, state) {
  const changes = [...netByAccount(legs)].map(([id, change]) => ({ ...state.accounts.get(id), change }));
  const closed = changes.find((account) => account.closed);
  if (closed) throw new LedgerError("account_closed", `${closed.id} is closed`);
  if (new Set(changes.map(({ currency }) => currency)).size > 1)
    throw new LedgerError("unbalanced", "the legs mix currencies");
  if (changes.reduce((sum, { change }) => sum + change, 0) !== 0)
    throw new LedgerError("unbalanced", "the legs do not sum to zero");
  for (const { id, currency, overdraft, change } of changes) {
    const balance = state.balance(id);
    if (!overdraft && change < 0 && balance + change < 0)
      throw new LedgerError("insufficient_funds", `${id} holds only ${describeAmount(balance, currency)}`);
  }
}

export function checkReversible(entry, state) {
  if (entry.old) throw new LedgerError("too_old", `${entry.id} is not stored in the current format`);
  const { reversedBy } = state.present(entry);
  if (reversedBy) throw new LedgerError("already_reversed", `${entry.id} was reversed by ${reversedBy}`);
}
