import { Accounts } from "./accounts.js";
import { UsageError } from "./errors.js";
import { journalFile, parseJournal, readIfPresent } from "./journal.js";
import { placesOf } from "./money.js";
import { netByAccount } from "./rules.js";
import { State } from "./state.js";

const readState = (folder) => new State(Accounts.load(folder), parseJournal(readIfPresent(journalFile(folder))).rows);
const cell = (text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function readDay(text, otherwise) {
  if (text === undefined) return otherwise;
  if (!/^\d{4}-\d\d-\d\d$/.test(text) || new Date(text).toJSON()?.slice(0, 10) !== text)
    throw new UsageError(`${text} is not a date`);
  return text;
}

function major(amount, currency) {
  const places = placesOf(currency);
  const digits = String(Math.abs(amount)).padStart(places + 1, "0");
  return (amount < 0 ? "-" : "") + (places ? `${digits.slice(0, -places)}.${digits.slice(-places)}` : digits);
}

export function balance(options, names) {
  const last = readDay(options["as-of"], "9999-12-31");
  const { accounts, entries } = readState(options.data);
  const net = netByAccount(entries.filter(({ at }) => at.slice(0, 10) <= last).flatMap(({ legs }) => legs));
  const ids =
    names.length > 0
      ? names
      : accounts
          .all()
          .map(({ id }) => id)
          .sort();
  const lines = ids.map((id) => {
    const { currency } = accounts.get(id);
    return `${id}\t${major(net.get(id) ?? 0, currency)}\t${currency}\n`;
  });
  process.stdout.write(lines.join(""));
}

export function statement(options, [account]) {
  const [first, last] = [readDay(options.from, ""), readDay(options.to, "9999-12-31")];
  const { accounts, entries } = readState(options.data);
  const { currency } = accounts.get(account);
  const lines = ["id,date,memo,amount,balance"];
  let total = 0;
  for (const { id, at, memo, legs } of entries.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at))) {
    const change = netByAccount(legs).get(account);
    if (change === undefined) continue;
    total += change;
    const day = at.slice(0, 10);
    if (day >= first && day <= last)
      lines.push([id, day, cell(memo), major(change, currency), major(total, currency)].join(","));
  }
  console.log(lines.join("\n"));
}
