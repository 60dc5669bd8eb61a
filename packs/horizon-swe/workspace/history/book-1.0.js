// The storage of the desk program, version 1.0. Nothing runs this any more.
import { csv, openBook, placesFor } from "./book-files.js";

const UPPER_HALF = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑ";
const EXTRAS = { "€": 0xd5, ß: 0xe1, "§": 0xf5 };

const deskClock = new Intl.DateTimeFormat("en-US", {
  timeZone: "Etc/GMT-1",
  year: "numeric",
  ...Object.fromEntries(["month", "day", "hour", "minute", "second"].map((part) => [part, "2-digit"])),
});

function byteOf(char) {
  if (char < "\x80") return char.charCodeAt(0);
  if (UPPER_HALF.includes(char)) return 0x80 + UPPER_HALF.indexOf(char);
  if (char in EXTRAS) return EXTRAS[char];
  throw new Error("That character cannot be stored.");
}

export class Book {
  /** `totals` holds the accounts' balances, in major units. */
  constructor(folder, chart, totals, clock = () => new Date()) {
    Object.assign(this, { folder, chart, totals, clock });
  }

  transfer(clerk, from, to, amount, memo = "") {
    const sum = Number(amount.toFixed(placesFor(this.chart, from, to)));
    if (!sum) throw new Error("Enter an amount.");
    const record = this.#write(() => [clerk, from, to, amount, memo]);
    this.totals.move(record, from, to, sum);
    return record;
  }

  /** The screen offers each record once. */
  void(clerk, { year, no }, reason = "") {
    const record = this.#write((thisYear, next) => {
      if (year !== (no < next ? thisYear : thisYear - 1)) throw new Error("That record is too old.");
      return [clerk, "*VOID*", no, "", reason];
    });
    this.totals.cancel(record, { year, no });
    return record;
  }

  #write(fieldsFor) {
    const now = Object.fromEntries(deskClock.formatToParts(this.clock()).map(({ type, value }) => [type, value]));
    const when = `${now.day}.${now.month}.${now.year} ${now.hour}:${now.minute}:${now.second}`;
    const year = Number(now.year);
    const { next, append } = openBook(this.folder, year);
    append(Uint8Array.from(`${csv([next, when, ...fieldsFor(year, next)])}\r\n`, byteOf));
    return { year, no: next };
  }
}
