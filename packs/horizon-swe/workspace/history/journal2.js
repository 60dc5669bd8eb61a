// Release 2: the storage layer, as it last shipped. Nothing runs this any more.
import { appendFileSync, readFileSync, truncateSync } from "node:fs";

const hundredths = (amount) => Math.round(amount * 100);

export class Journal2 {
  constructor(file, clock = () => new Date()) {
    Object.assign(this, { file, clock });
    const bytes = readFileSync(file);
    truncateSync(file, bytes.lastIndexOf("\n") + 1);
    this.rows = bytes
      .toString()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  /** Amounts are in major units. The payer bears the fee, which goes to the currency's fees account. */
  transfer(by, { from, to, amount, fee, memo, ref, tags = [] }) {
    const row = { n: this.#next(), from, to, cents: hundredths(amount) };
    if (fee) row.fee = hundredths(fee);
    if (memo) row.memo = memo;
    // The web shop sends its order numbers, from 0 up; the tills send text.
    if (ref !== undefined) row.ref = ref;
    // Before 2.4 the caller gave one tag, not a list.
    if (tags.length > 0) row.tags = tags;
    return this.#write(by, row);
  }

  /** Sends the money back, once. The fee is kept. */
  undo(by, n) {
    const original = this.#find(n);
    if (original.by === "cutover" || this.rows.some((row) => row.undo === n)) throw new Error("cannot be undone");
    return this.#write(by, { n: this.#next(), from: original.to, to: original.from, cents: original.cents, undo: n });
  }

  /** Corrects a memo, or clears it. */
  amend(by, n, memo) {
    this.#find(n);
    this.#write(by, { amend: n, memo: memo || undefined });
  }

  show(n) {
    const row = this.#find(n);
    const { memo } = this.rows.findLast((each) => each.amend === n) ?? row;
    return { ...row, memo: memo ?? "" };
  }

  #find(n) {
    const row = this.rows.find((each) => each.n === n);
    if (!row) throw new Error(`no entry ${n}`);
    return row;
  }

  #next() {
    return this.rows.filter((row) => row.n).length + 1;
  }

  #write(by, fields) {
    if (by === "cutover") throw new Error("that name is reserved");
    const row = { ...fields, ts: Math.floor(this.clock() / 1000), by };
    appendFileSync(this.file, `${JSON.stringify(row)}\n`);
    this.rows.push(row);
    return row.n;
  }
}
