// The storage of the desk program, version 1.1. Nothing runs this any more.
import { csv, encode, figure, openBook, placesFor } from "./book-files.js";

const deskClock = new Intl.DateTimeFormat("en-GB", {
  timeZone: "UTC",
  dateStyle: "short",
  timeStyle: "medium",
});

const defuse = (memo) => (/^[=+\-@\t]/.test(memo) ? `\t${memo}` : memo);

export class Book {
  /** `totals` holds the accounts' balances, in major units. */
  constructor(folder, chart, totals, clock = () => new Date()) {
    Object.assign(this, { folder, chart, totals, clock });
  }

  transfer(clerk, from, to, amount, memo = "") {
    const shown = figure(amount, placesFor(this.chart, from, to));
    const record = this.#write(() => [clerk, from, to, shown, defuse(memo)]);
    this.totals.move(record, from, to, Math.sign(amount) * shown.replace(/[().]/g, "").replace(",", "."));
    return record;
  }

  /** The screen offers each record once. */
  void(clerk, { year, no }, reason = "") {
    const target = (thisYear) => (year === thisYear ? no : `${no}/${year}`);
    const record = this.#write((thisYear) => [clerk, "*VOID*", target(thisYear), "", defuse(reason)]);
    this.totals.cancel(record, { year, no });
    return record;
  }

  #write(fieldsFor) {
    const when = deskClock.format(this.clock()).replace(",", "");
    const year = Number(when.slice(6, 10));
    const { next, append } = openBook(this.folder, year);
    append(encode(`${csv([next, when, ...fieldsFor(year)])}\n`, "utf8"));
    return { year, no: next };
  }
}
