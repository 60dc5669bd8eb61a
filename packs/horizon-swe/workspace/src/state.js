import { LedgerError } from "./errors.js";
import { toEntry } from "./rows.js";

/** What the journal adds up to. */
export class State {
  entries = [];
  #lastNumber = 0;
  #positions = new Map();
  #reversedBy = new Map();
  #balances = new Map();

  constructor(accounts, rows) {
    this.accounts = accounts;
    for (const row of rows) this.apply(row);
  }

  apply(row) {
    const entry = toEntry(row, this.accounts);
    if (!entry) return undefined;
    if (this.#positions.has(entry.id)) throw new LedgerError("corrupt", `the journal has ${entry.id} twice`);
    this.#positions.set(entry.id, this.entries.length);
    this.entries.push(entry);
    if (entry.id.startsWith("e")) this.#lastNumber = Math.max(this.#lastNumber, Number(entry.id.slice(1)));
    if (entry.reverses) this.#reversedBy.set(entry.reverses, entry.id);
    for (const { account, amount } of entry.legs) this.#balances.set(account, this.balance(account) + amount);
    return entry;
  }

  nextId() {
    return `e${this.#lastNumber + 1}`;
  }

  balance(account) {
    return this.#balances.get(account) ?? 0;
  }

  positionOf(id) {
    const position = this.#positions.get(id);
    if (position === undefined) throw new LedgerError("not_found", `there is no entry ${id}`);
    return position;
  }

  entry(id) {
    return this.entries[this.positionOf(id)];
  }

  /** An entry as clients see it. */
  present({ id, at, client, memo, legs, meta, reverses }) {
    return { id, at, client, memo, legs, meta, reverses, reversedBy: this.#reversedBy.get(id) ?? null };
  }
}
