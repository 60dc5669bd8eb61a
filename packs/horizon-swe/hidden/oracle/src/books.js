// Reads what history/book.js wrote, as format 3 rows.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LedgerError } from "./errors.js";
import { placesOf } from "./money.js";
import { toRow } from "./rows.js";

const HOUR = 3_600_000;

function need(value, message) {
  if (!value) throw new LedgerError("corrupt", message);
  return value;
}

/** Leaves out a last record that is unfinished. */
function splitRecords(text) {
  const records = [];
  let [fields, quoted] = [[""], false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"' && quoted && text[at + 1] === '"') fields[fields.length - 1] += text[at++];
    else if (char === '"') quoted = !quoted;
    else if (quoted || !",\r\n".includes(char)) fields[fields.length - 1] += char;
    else if (char === ",") fields.push("");
    else if (char === "\n") {
      records.push(fields);
      fields = [""];
    }
  }
  return records;
}

let officeClock;

function instantOf(when, previous) {
  officeClock ??= new Intl.DateTimeFormat("en-GB", {
    timeZone: "Europe/Berlin",
    dateStyle: "short",
    timeStyle: "medium",
  });
  const wall = need(Date.parse(when.replace(/^(\d\d)\/(\d\d)\/(\d{4}) (.*)$/, "$3-$2-$1T$4Z")), `bad time ${when}`);
  const fits = [wall - 2 * HOUR, wall - HOUR].filter((time) => officeClock.format(time).replace(",", "") === when);
  return need(fits.find((time) => time >= previous) ?? fits.at(-1), `bad time ${when}`);
}

function minorUnits(figure, currency) {
  const [, open, whole, fraction = "", close] = need(
    /^(\(?)([\d.]+)(?:,(\d+))?(\)?)$/.exec(figure),
    `bad amount ${figure}`,
  );
  need(fraction.length === placesOf(currency) && open.length === close.length, `bad amount ${figure}`);
  return Number(whole.replaceAll(".", "") + fraction) * (open ? -1 : 1);
}

const nameAt = ({ id, formerly }, time) => formerly.find(({ until }) => time < Date.parse(until))?.id ?? id;

export function readBooks(folder, accounts) {
  const archive = join(folder, "archive");
  const names = existsSync(archive) ? readdirSync(archive).filter((name) => /^book-\d{4}\.csv$/.test(name)) : [];
  const effects = new Map();
  const rows = [];
  let time = 0;
  for (const name of names.sort()) {
    const year = name.slice(5, 9);
    const text = readFileSync(join(archive, name), "latin1");
    for (const fields of splitRecords(text).slice(1)) {
      need(fields.length === 7, `a record of ${name} has ${fields.length} fields`);
      const [no, when, client, from, to, figure, memo] = fields;
      time = instantOf(when, time);
      const [id, at] = [`b${year}-${no}`, new Date(time).toISOString()];
      let reverses = null;
      if (from === "*VOID*") {
        const [target, targetYear = year] = to.split("/");
        reverses = `b${targetYear}-${target}`;
        const voided = need(effects.get(reverses), `${id} voids ${reverses}, which is not there`);
        effects.set(
          id,
          voided.map(([account, amount]) => [account, -amount]),
        );
      } else {
        const [source, target] = [from, to].map((typed) => accounts.resolve(typed.trim().toLowerCase(), at));
        const amount = minorUnits(figure, source.currency);
        effects.set(id, [
          [source, -amount],
          [target, amount],
        ]);
      }
      const legs = effects.get(id).map(([account, amount]) => ({ account: nameAt(account, time), amount }));
      rows.push(toRow({ id, at, client, memo: memo.replace(/^'/, ""), legs, meta: {}, reverses }));
    }
  }
  return rows;
}
