// Release 1: what every version of the desk program shared. Nothing runs this any more.
import { appendFileSync, existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const HEADER = "no,when,clerk,from,to,amount,memo\r\n";
const PLACES = { EUR: 2, JPY: 0 };

function mend(file) {
  const text = readFileSync(file, "latin1");
  let [records, end, quoted] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '"') quoted = !quoted;
    else if (text[at] === "\n" && !quoted) [records, end] = [records + 1, at + 1];
  }
  truncateSync(file, end);
  return records;
}

export function openBook(folder, year) {
  const file = join(folder, `book-${year}.csv`);
  if (!existsSync(file) || mend(file) === 0) writeFileSync(file, HEADER);
  return { next: mend(file), append: (bytes) => appendFileSync(file, bytes) };
}

const cell = (text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

export const csv = (fields) => fields.map(String).map(cell).join(",");

export function encode(text, encoding) {
  const bytes = Buffer.from(text, encoding);
  if (bytes.toString(encoding) !== text) throw new Error("That character cannot be stored.");
  return bytes;
}

/** `chart` maps each account's id, as it is today, to its currency. */
export function placesFor(chart, from, to) {
  const [source, target] = [from, to].map((typed) => chart.get(typed.trim().toLowerCase()));
  if (!source || source !== target) throw new Error("Choose two accounts of one currency.");
  return PLACES[source];
}

export function figure(amount, places) {
  const digits = Math.abs(amount).toLocaleString("de-DE", {
    minimumFractionDigits: places,
    maximumFractionDigits: places,
  });
  if (!/[1-9]/.test(digits)) throw new Error("Enter an amount.");
  return amount < 0 ? `(${digits})` : digits;
}
