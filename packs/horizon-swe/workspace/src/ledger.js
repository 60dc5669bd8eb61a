import { Accounts } from "./accounts.js";
import { Journal } from "./journal.js";
import { takeLock } from "./lock.js";
import { readPosting, readReversal } from "./requests.js";
import { toRow } from "./rows.js";
import { checkLegs, checkReversible } from "./rules.js";
import { State } from "./state.js";

/** A data folder, open for writing. */
export class Ledger {
  #journal;
  #unlock;
  #queue = Promise.resolve();

  constructor(state, journal, unlock) {
    this.state = state;
    this.#journal = journal;
    this.#unlock = unlock;
  }

  static async open(folder) {
    const accounts = Accounts.load(folder);
    const unlock = takeLock(folder);
    try {
      const { journal, rows } = await Journal.open(folder);
      return new Ledger(new State(accounts, rows), journal, unlock);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  async post(client, body) {
    const posting = readPosting(body);
    return this.#inTurn(() => this.#record({ ...posting, client, reverses: null }));
  }

  async reverse(client, id, body) {
    const { memo } = readReversal(body);
    return this.#inTurn(() => {
      const original = this.state.entry(id);
      checkReversible(original, this.state);
      const legs = original.legs.map(({ account, amount }) => ({ account, amount: -amount }));
      return this.#record({ client, memo, legs, meta: {}, reverses: id });
    });
  }

  async close() {
    await this.#inTurn(() => this.#journal.close());
    this.#unlock();
  }

  /** Writes happen one at a time, so that each is checked against all those before it. */
  #inTurn(task) {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #record(draft) {
    const { state } = this;
    checkLegs(draft.legs, state);
    const row = toRow({ ...draft, id: state.nextId(), at: new Date().toISOString() });
    await this.#journal.append(row);
    const entry = state.apply(row);
    const balances = Object.fromEntries(entry.legs.map(({ account }) => [account, state.balance(account)]));
    return { entry: state.present(entry), balances };
  }
}
