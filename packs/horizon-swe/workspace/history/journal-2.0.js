// The storage layer of version 2.0. Nothing runs this any more.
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

  /** Amounts are in major units. */
  transfer(by, { from, to, amount, fee, memo, ref, tag }) {
    const row = { n: this.#next(), from, to, cents: hundredths(amount) };
    if (!(row.cents > 0)) throw new Error("no amount");
    if (fee) row.fee = hundredths(fee);
    if (memo) row.memo = memo;
    if (ref !== undefined) row.ref = ref;
    if (tag) row.tags = tag;
    return this.#write(by, row);
  }

  undo(by) {
    let skip = 0;
    const original = this.rows.findLast((row) => {
      if (row.by !== by || !row.n) return false;
      skip += row.cents < 0 ? 1 : -1;
      return skip < 0;
    });
    if (!original) throw new Error("nothing to undo");
    return this.#write(by, { n: this.#next(), from: original.from, to: original.to, cents: -original.cents });
  }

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
