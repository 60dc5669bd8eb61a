// Data folders, made by the writers in history/, with what each entry should be stated beside the call that makes it.
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Book as Book10 } from "../history/book-1.0.js";
import { Book as Book11 } from "../history/book-1.1.js";
import { Book as Book12 } from "../history/book-1.2.js";
import { cutOver } from "../history/cutover.js";
import { Journal2 as Journal20 } from "../history/journal-2.0.js";
import { Journal2 as Journal24 } from "../history/journal-2.4.js";
import { CURSOR, JOURNAL, move } from "./rig.js";

const was = (...pairs) => pairs.map(([id, day]) => ({ id, until: `${day}T00:00:00.000Z` }));

// "cash" has been the name of both till and cash, and "bank" of both savings and bank.
export const CHART = [
  { id: "bank", currency: "EUR", overdraft: true, formerly: was(["giro", "2021-06-01"]) },
  { id: "savings", currency: "EUR", overdraft: true, formerly: was(["bank", "2021-06-01"]) },
  { id: "till", currency: "EUR", formerly: was(["cash", "2020-02-01"], ["drawer", "2022-01-01"]) },
  { id: "cash", currency: "EUR", formerly: was(["petty", "2020-02-01"]) },
  { id: "sales", currency: "EUR", overdraft: true },
  { id: "tokyo", currency: "JPY" },
  { id: "sales-jp", currency: "JPY", overdraft: true },
  ...["EUR", "JPY"].flatMap((currency) => [
    { id: `fees-${currency.toLowerCase()}`, currency },
    { id: `opening-${currency.toLowerCase()}`, currency, overdraft: true },
  ]),
];

export const newSite = (chart = CHART) => ({ "accounts.json": JSON.stringify(chart) });

export const row3 = (id, at, legs, more) =>
  `${JSON.stringify({ v: 3, id, at, client: "shop-1", memo: "", ...legs, meta: {}, reverses: null, ...more })}\n`;

/** Book entries have no stated order of legs. */
export const comparable = (entry) =>
  entry.id.startsWith("b") ? { ...entry, legs: entry.legs.toSorted((a, b) => a.amount - b.amount) } : entry;

/** A site that has run every release. `entries` is its whole history, of which `count` are not in format 3. */
export function oldSite() {
  const folder = mkdtempSync(join(tmpdir(), "site-"));
  const archive = join(folder, "archive");
  mkdirSync(archive);
  const entries = [];
  let now;
  const clock = () => now;
  const at = (time) => {
    now = new Date(`${time}Z`);
  };
  function expect(id, client, memo, { legs }, more) {
    entries.push({
      id,
      at: now.toISOString(),
      client,
      memo,
      legs,
      meta: {},
      reverses: null,
      reversedBy: null,
      ...more,
    });
    if (more?.reverses) entries.find((entry) => entry.id === more.reverses).reversedBy = id;
  }

  const names = CHART.flatMap(({ id, currency, formerly = [] }) =>
    [id, ...formerly.map((old) => old.id)].map((name) => [name, currency]),
  );
  const install = (Book) => new Book(archive, new Map(names), { move() {}, cancel() {} }, clock);
  let book = install(Book10);
  function transfer(time, from, to, amount, memo, effect, clerk = "desk1") {
    at(time);
    const record = book.transfer(clerk, from, to, amount, memo);
    expect(`b${record.year}-${record.no}`, clerk, memo, effect);
    return { ...record, effect };
  }
  function cancel(time, target, reason) {
    at(time);
    const { year, no } = book.void("desk2", target, reason);
    const effect = { legs: target.effect.legs.map(({ account, amount }) => ({ account, amount: -amount })) };
    expect(`b${year}-${no}`, "desk2", reason, effect, { reverses: `b${target.year}-${target.no}` });
    return { year, no, effect };
  }
  const takings = (time, amount, units, memo = "") =>
    transfer(time, "sales", "cash", amount, memo, move("sales", "till", units));
  takings("2016-06-01T08:15:00", 1250, 125000, "Süßes für 5 €, § 4");
  const half = takings("2016-06-01T14:05:00", 1.005, 100, "'s Lädle");
  takings("2016-06-01T15:00:00", 2.675, 267, "\tIndented");
  const stale = takings("2016-06-01T23:20:00", 0.125, 13, "=Past midnight");
  takings("2016-06-02T09:00:00", -0.375, -38, "-Señor Ø");
  takings("2016-06-02T11:10:00", 8.345, 835, "Noon");
  const late = transfer(
    "2016-12-30T09:00:00",
    "sales-jp",
    "tokyo",
    1200.5,
    "",
    move("sales-jp", "tokyo", 1201),
    "Jörg",
  );
  takings("2016-12-31T23:30:00", 12.5, 1250, "New year,\nearly");
  cancel("2017-01-02T08:00:00", late, "Last year's");
  const twice = takings("2017-01-02T16:00:00", 1.234, 123);
  cancel("2017-01-03T08:00:00", stale, "'Its number is this record's own");
  cancel("2017-01-03T09:00:00", twice, "This year's");
  appendFileSync(join(archive, "book-2017.csv"), "6,04.01.2017 09:00:00,desk1,sales,cash,9,Cut\r");

  book = install(Book11);
  takings("2017-07-03T10:00:00", 1234.5, 123450, "Grüße, 5 € 返金");
  takings("2017-07-03T10:05:00", 3, 300, "Plain");
  takings("2017-07-04T10:00:00", -1.005, -101, "-1 returned");
  takings("2017-10-29T02:30:00", 4, 400, "'Quoted'\r\n");
  cancel("2017-12-31T23:30:00", half, "\tTabbed");
  transfer("2018-03-25T02:30:00", "sales-jp", "tokyo", 2500, "", move("sales-jp", "tokyo", 2500), "Zoë");
  const ported = takings("2018-05-02T10:00:00", 6, 600, "@noon");

  book = install(Book12);
  takings("2018-05-02T10:30:00", 7, 700, "Ã¼ is how it came\n");
  cancel("2018-05-03T10:00:00", ported, "\tÕ¤");
  transfer("2019-01-03T09:00:00", "sales", "cash", 1234567.89, "Takings", move("sales", "till", 123456789));
  const float = transfer("2019-02-01T23:30:00", " Cash", "PETTY ", 4.35, " Büro, Maße ", move("till", "cash", 435));
  transfer(
    "2019-03-31T00:59:59",
    "cash",
    "bank",
    1000,
    'The "big" bag\r\nand,\n\nmore',
    move("till", "savings", 100000),
  );
  transfer("2019-03-31T01:00:00", "sales", "cash", -19.99, "-20% refund", move("till", "sales", 1999), "désk, 3");
  transfer("2019-07-01T10:00:00", "sales-jp", "tokyo", 125000, "'tis summer", move("sales-jp", "tokyo", 125000));
  const slip = transfer("2019-07-02T10:00:00", "cash", "giro", 0.57, "=A1+A2", move("till", "bank", 57));
  const mistake = cancel("2019-07-03T10:00:00", slip, "@desk1: wrong");
  transfer("2019-10-27T00:40:00", "sales", "cash", 1, "Summer time", move("sales", "till", 100));
  transfer("2019-10-27T00:40:00", "sales", "cash", 2, "The same second", move("sales", "till", 200));
  transfer("2019-10-27T01:10:00", "sales", "cash", 3, "Winter time", move("sales", "till", 300));
  transfer("2019-10-27T01:50:00", "sales", "cash", 4, "", move("sales", "till", 400));
  appendFileSync(join(archive, "book-2019.csv"), '12,31/12/2019 17:00:00,desk1,sales,cash,"9,00","Cut\r\n');
  transfer("2019-12-31T23:15:00", "sales-jp", "tokyo", -1500, "New year", move("tokyo", "sales-jp", 1500));
  transfer("2020-01-31T23:30:00", "sales", "cash", 70, "Before the rename", move("sales", "till", 7000));
  transfer("2020-02-01T00:30:00", "drawer", "cash", 80, "After the rename", move("till", "cash", 8000));
  cancel("2020-03-02T08:00:00", float, "");
  cancel("2020-03-03T08:00:00", mistake, "It was right");
  appendFileSync(join(archive, "book-2020.csv"), '7,30/12/2020 17:00:00,desk1,sales,cash,"9,00",Power cu');

  const namesThen = { bank: "giro", savings: "bank", till: "drawer" };
  const closing = CHART.map(({ id, currency }) => {
    const legs = entries.flatMap((entry) => entry.legs).filter(({ account }) => account === id);
    const total = legs.reduce((sum, { amount }) => sum + amount, 0);
    return { id: namesThen[id] ?? id, currency, balance: currency === "EUR" ? total / 100 : total };
  });
  const file = join(folder, JOURNAL);
  cutOver(file, closing, new Date("2021-01-04T06:00:00Z"));
  let journal = new Journal20(file, clock);
  let last;
  function pay(time, fields, memo, effect, meta = {}, client = "shop-2") {
    at(time);
    last = journal.transfer(client, fields);
    expect(`e${last}`, client, memo, effect, { meta });
    return last;
  }
  const withFee = (from, to, amount, account, fee) => ({
    legs: [
      { account: from, amount: -amount - fee },
      { account: to, amount },
      { account, amount: fee },
    ],
  });
  const sale = (time, client, fields, memo = "", meta = {}) =>
    pay(time, { from: "sales", to: "drawer", amount: 3, ...fields }, memo, move("sales", "till", 300), meta, client);
  function takeBack(time, client, n, memo = "") {
    at(time);
    last = journal.undo(client);
    expect(`e${last}`, client, memo, move("sales", "till", -300), { reverses: `e${n}` });
    return last;
  }
  const first = sale("2021-01-11T10:00:00", "shop-2", { tag: "walk-in" }, "Amended", { tags: "walk-in" });
  const second = sale("2021-01-11T10:01:00", "shop-2", {});
  const other = sale("2021-01-11T10:02:00", "shop-3", { ref: "" }, "", { ref: "" });
  journal.amend("shop-2", first, "Amended");
  journal.amend("office", takeBack("2021-01-11T10:03:00", "shop-2", second, "Rung up twice"), "Rung up twice");
  takeBack("2021-01-11T10:05:00", "shop-2", sale("2021-01-11T10:04:00", "shop-2", {}));
  takeBack("2021-01-11T10:06:00", "shop-2", first);
  takeBack("2021-01-11T10:07:00", "shop-3", other);
  const upgraded = journal.rows.length;

  journal = new Journal24(file, clock);
  const paidIn = pay(
    "2021-02-01T10:00:00",
    { from: "drawer", to: "bank", amount: 10, fee: 0.3, memo: "Tpyo", ref: 0 },
    "Paid in €10",
    withFee("till", "savings", 1000, "fees-eur", 30),
    { ref: "0" },
  );
  journal.amend("office", paidIn, "Still wrong");
  const yen = pay(
    "2021-03-01T10:00:00",
    { from: "tokyo", to: "sales-jp", amount: 700, fee: 20, memo: "返金", tags: ["refund"] },
    "",
    withFee("tokyo", "sales-jp", 700, "fees-jpy", 20),
    { tags: "refund" },
  );
  pay(
    "2021-04-01T10:00:00",
    { from: "sales", to: "giro", amount: 5, memo: "Brought forward", ref: "T-9", tags: ["a", "b"] },
    "Brought forward",
    move("sales", "bank", 500),
    { ref: "T-9", tags: "a,b" },
  );
  at("2021-05-01T10:00:00");
  journal.amend("office", paidIn, "Paid in €10");
  journal.amend("office", 1, "Checked");
  journal.amend("office", yen, "");
  expect(`e${journal.undo("office", paidIn)}`, "office", "", move("savings", "till", 1000), { reverses: `e${paidIn}` });
  pay(
    "2021-07-01T10:00:00",
    { from: "opening-eur", to: "bank", amount: 2.5, memo: "残高の訂正", ref: 4711 },
    "残高の訂正",
    move("opening-eur", "bank", 250),
    { ref: "4711" },
  );
  const count = entries.length;

  function append(time, legs, more) {
    at(time);
    appendFileSync(file, row3(`e${++last}`, now.toISOString(), legs, more));
    expect(`e${last}`, "shop-1", "", legs, more);
  }
  append("2023-02-01T09:00:00.250", move("bank", "till", 5000), { memo: "Café ☕", meta: { order: "A-17" } });
  append("2023-02-02T09:00:00", move("till", "bank", 5000), { reverses: `e${last}` });
  append("2023-02-03T09:00:00", move("sales", "bank", 1), { client: "cutover", memo: "Brought forward" });
  appendFileSync(file, row3(`e${last + 1}`, "2023-02-04T09:00:00.000Z", move("sales", "bank", 999)).trimEnd());

  const files = newSite();
  for (const name of [JOURNAL, ...readdirSync(archive).map((book) => `archive/${book}`)])
    files[name] = readFileSync(join(folder, name), "latin1");
  /** The folder as it is when the feed has read that many lines. */
  const readTo = (lines) => {
    const offset = files[JOURNAL]
      .split("\n")
      .slice(0, -1)
      .slice(0, lines)
      .reduce((sum, line) => sum + line.length + 1, 0);
    return { ...files, [CURSOR]: JSON.stringify({ offset }) };
  };
  const carried = closing.filter(({ balance }) => balance !== 0).length;
  return { files, readTo, carried, upgraded, count, entries: entries.map(comparable), nextId: `e${last + 1}` };
}
