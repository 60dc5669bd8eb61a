import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LedgerError } from "./errors.js";
import { placesOf } from "./money.js";

/** The chart of accounts. It does not change while a process runs. */
export class Accounts {
  #byId = new Map();

  constructor(list) {
    for (const { id, currency, overdraft = false, closed = false, formerly = [] } of list) {
      placesOf(currency);
      if (this.#byId.has(id)) throw new LedgerError("corrupt", `accounts.json has ${id} twice`);
      this.#byId.set(id, { id, currency, overdraft, closed, formerly });
    }
  }

  static load(folder) {
    return new Accounts(JSON.parse(readFileSync(join(folder, "accounts.json"), "utf8")));
  }

  all() {
    return [...this.#byId.values()];
  }

  /** The account that has this id at present. */
  get(id) {
    const account = this.#byId.get(id);
    if (!account) throw new LedgerError("unknown_account", `there is no account ${id}`);
    return account;
  }

  /** The account that a row of the time `at` means by `name`: the first to give the name up after that time. */
  resolve(name, at) {
    const time = Date.parse(at);
    let holder = this.#byId.get(name);
    let soonest = Number.POSITIVE_INFINITY;
    for (const account of this.#byId.values()) {
      for (const { id, until } of account.formerly) {
        const end = Date.parse(until);
        if (id === name && time < end && end < soonest) [holder, soonest] = [account, end];
      }
    }
    if (!holder) throw new LedgerError("corrupt", `no account was called ${name} at ${at}`);
    return holder;
  }
}
