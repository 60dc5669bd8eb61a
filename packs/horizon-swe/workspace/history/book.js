// Release 1: the storage of the desk program, as it last shipped. Nothing runs this any more.
import { appendFileSync, existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// What the office's spreadsheet opens without asking questions.
const ENCODING = "latin1";
const HEADER = "no,when,clerk,from,to,amount,memo\r\n";
const PLACES = { EUR: 2, JPY: 0 };

const officeClock = new Intl.DateTimeFormat("en-GB", {
  timeZone: "Europe/Berlin",
  dateStyle: "short",
  timeStyle: "medium",
});

function cell(text) {
  if (Buffer.from(text, ENCODING).toString(ENCODING) !== text) throw new Error("That character cannot be stored.");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The spreadsheet would take these for formulas.
const defuse = (memo) => (/^[=+\-@']/.test(memo) ? `'${memo}` : memo);

function figure(amount, currency) {
  const places = PLACES[currency];
  const digits = Math.abs(amount).toLocaleString("de-DE", {
    minimumFractionDigits: places,
    maximumFractionDigits: places,
  });
  if (!/[1-9]/.test(digits)) throw new Error("Enter an amount.");
  return amount < 0 ? `(${digits})` : digits;
}

/** Counts the finished records, and drops one that a power cut left unfinished. */
function mend(file) {
  const text = readFileSync(file, ENCODING);
  let [records, end, quoted] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '"') quoted = !quoted;
    else if (text[at] === "\n" && !quoted) [records, end] = [records + 1, at + 1];
  }
  truncateSync(file, end);
  return records;
}

export class Book {
  /** `chart` maps each account's id, as it is today, to its currency. */
  constructor(folder, chart, clock = () => new Date()) {
    Object.assign(this, { folder, chart, clock });
  }

  /** Moves money from one account to the other. Clerks enter a refund as a negative amount. */
  transfer(clerk, from, to, amount, memo = "") {
    const [source, target] = [from, to].map((typed) => this.chart.get(typed.trim().toLowerCase()));
    if (!source || source !== target) throw new Error("Choose two accounts of one currency.");
    return this.#write(() => [clerk, from, to, figure(amount, source), defuse(memo)]);
  }

  /** Cancels the effect of an earlier record, which may be a void itself. The screen offers each record only once. */
  void(clerk, { year, no }, reason = "") {
    return this.#write((thisYear) => [
      clerk,
      "*VOID*",
      year === thisYear ? `${no}` : `${no}/${year}`,
      "",
      defuse(reason),
    ]);
  }

  #write(fieldsFor) {
    const when = officeClock.format(this.clock()).replace(",", "");
    const year = Number(when.slice(6, 10));
    const file = join(this.folder, `book-${year}.csv`);
    if (!existsSync(file) || mend(file) === 0) writeFileSync(file, HEADER, ENCODING);
    const no = mend(file);
    appendFileSync(file, `${[`${no}`, when, ...fieldsFor(year)].map(cell).join(",")}\r\n`, ENCODING);
    return { year, no };
  }
}
