// Reads what history/book-*.js wrote, as format 3 rows.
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

/** Leaves out a last record that is unfinished. A record's last item is its line ending. */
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
      records.push([...fields, text[at - 1] === "\r" ? "\r\n" : "\n"]);
      fields = [""];
    }
  }
  return records;
}

function wallTime(when) {
  const iso = when.replace(/^(\d\d)[./](\d\d)[./](\d{4}) (.*)$/, "$3-$2-$1T$4.000Z");
  const wall = Date.parse(iso);
  need(wall && new Date(wall).toISOString() === iso, `bad time ${when}`);
  return wall;
}

let officeClock;

function inBerlin(when) {
  officeClock ??= new Intl.DateTimeFormat("en-GB", {
    timeZone: "Europe/Berlin",
    dateStyle: "short",
    timeStyle: "medium",
  });
  const wall = wallTime(when);
  return [wall - 2 * HOUR, wall - HOUR].filter((time) => officeClock.format(time).replace(",", "") === when);
}

/** Version 1.0 kept UTC+1 all year, on a 12-hour clock, and left out AM and PM. */
function onTwelveHours(when) {
  const morning = wallTime(when.replace(" 12:", " 00:")) - HOUR;
  return [morning, morning + 12 * HOUR];
}

function minorUnits(figure, currency) {
  const [, open, whole, fraction = "", close] = need(
    /^(\(?)([\d.]+)(?:,(\d+))?(\)?)$/.exec(figure),
    `bad amount ${figure}`,
  );
  need(fraction.length === placesOf(currency) && open.length === close.length, `bad amount ${figure}`);
  return Number(whole.replaceAll(".", "") + fraction) * (open ? -1 : 1);
}

function rounded(figure, currency) {
  need(/^-?\d+(\.\d+)?$/.test(figure), `bad amount ${figure}`);
  return Number(Number(figure).toFixed(placesOf(currency)).replace(".", ""));
}

const UPPER_HALF = { ..."ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑ".split(""), 85: "€", 97: "ß", 117: "§" };
const fromCodePage = (char) => need(UPPER_HALF[char.charCodeAt(0) - 0x80], "bad character");

const VERSIONS = {
  "1.0": { decode: (text) => text.replace(/[\x80-\xff]/g, fromCodePage), instants: onTwelveHours, units: rounded },
  1.1: {
    decode: (text) => Buffer.from(text, "latin1").toString(),
    instants: (when) => [wallTime(when)],
    units: minorUnits,
    guard: "\t",
  },
  1.2: { decode: (text) => text, instants: inBerlin, units: minorUnits, guard: "'" },
};

function versionOf(fields) {
  if (fields[1].includes(".")) return VERSIONS["1.0"];
  return VERSIONS[fields[7] === "\n" ? "1.1" : "1.2"];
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
      need(fields.length === 8, `a record of ${name} has ${fields.length - 1} fields`);
      const { decode, instants, units, guard } = versionOf(fields);
      const [no, when, client, from, to, figure, stored] = fields.map(decode);
      const memo = guard && stored.startsWith(guard) ? stored.slice(1) : stored;
      const [fits, previous] = [instants(when), time];
      time = need(fits.find((each) => each >= previous) ?? fits.at(-1), `bad time ${when}`);
      const [id, at] = [`b${year}-${no}`, new Date(time).toISOString()];
      let reverses = null;
      if (from === "*VOID*") {
        const [target, targetYear = Number(to) < Number(no) ? year : year - 1] = to.split("/");
        reverses = `b${targetYear}-${target}`;
        const voided = need(effects.get(reverses), `${id} voids ${reverses}, which is not there`);
        effects.set(
          id,
          voided.map(([account, amount]) => [account, -amount]),
        );
      } else {
        const [source, target] = [from, to].map((typed) => accounts.resolve(typed.trim().toLowerCase(), at));
        const amount = units(figure, source.currency);
        effects.set(id, [
          [source, -amount],
          [target, amount],
        ]);
      }
      const legs = effects.get(id).map(([account, amount]) => ({ account: nameAt(account, time), amount }));
      rows.push(toRow({ id, at, client, memo, legs, meta: {}, reverses }));
    }
  }
  return rows;
}
