import { createHash } from "node:crypto";
import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Accounts } from "./accounts.js";
import { readBooks } from "./books.js";
import { LedgerError } from "./errors.js";
import { journalFile, parseJournal, readIfPresent } from "./journal.js";
import { takeLock } from "./lock.js";
import { fromRelease2, toRow } from "./rows.js";
import { State } from "./state.js";

const cursorFile = (folder) => join(folder, "feed.cursor");
const intentFile = (folder) => join(folder, "migration.json");
const digestOf = (bytes) => createHash("sha256").update(bytes).digest("hex");
const linesOf = (rows) => Buffer.from(rows.map((row) => `${JSON.stringify(row)}\n`).join(""));

function replaceFile(file, bytes) {
  const descriptor = openSync(`${file}.new`, "w");
  writeFileSync(descriptor, bytes);
  fsyncSync(descriptor);
  closeSync(descriptor);
  renameSync(`${file}.new`, file);
}

/** For each row of the journal, what takes its place: one row, or none. */
function convert(rows, accounts) {
  const isOld = (row) => row.v === undefined;
  const memos = new Map(rows.filter(isOld).map((row) => [row.amend ?? row.n, row.memo ?? ""]));
  // Version 2.0 undid the client's latest transfer that still stood, and stored only the negated amount.
  const standing = new Map();
  return rows.map((row) => {
    if (!isOld(row)) return [row];
    if (row.amend !== undefined || row.by === "cutover") return [];
    const meta = {};
    if (row.ref !== undefined) meta.ref = String(row.ref);
    if (row.tags !== undefined) meta.tags = [row.tags].flat().join(",");
    if (!standing.has(row.by)) standing.set(row.by, []);
    if (row.cents > 0) standing.get(row.by).push(row.n);
    const undone = row.cents < 0 ? standing.get(row.by).pop() : row.undo;
    const reverses = undone === undefined ? null : `e${undone}`;
    return [toRow({ ...fromRelease2(row, accounts), memo: memos.get(row.n), meta, reverses })];
  });
}

function plan(folder) {
  const accounts = Accounts.load(folder);
  const bytes = readIfPresent(journalFile(folder));
  const { rows } = parseJournal(bytes);
  const before = new State(accounts, rows);
  const present = new Set(before.entries.map(({ id }) => id));
  const books = readBooks(folder, accounts).filter(({ id }) => !present.has(id));
  if (books.length === 0 && rows.every(({ v }) => v !== undefined)) return { count: 0 };

  const converted = convert(rows, accounts);
  const all = [...books, ...converted.flat()];
  const after = new State(accounts, all);
  for (const { id } of accounts.all()) {
    if (before.balance(id) !== after.balance(id)) throw new LedgerError("corrupt", `the balance of ${id} would change`);
  }
  const { offset } = JSON.parse(readIfPresent(cursorFile(folder)).toString() || '{"offset":0}');
  const sent = parseJournal(bytes.subarray(0, offset)).rows.length;
  return {
    count: all.length - rows.filter(({ v }) => v !== undefined).length,
    journal: linesOf(all),
    offset: linesOf([...books, ...converted.slice(0, sent).flat()]).length,
  };
}

/** Moves the cursor if the intended journal is in place. The service may have appended to it since. */
function finish(folder) {
  const intent = readIfPresent(intentFile(folder));
  if (intent.length === 0) return;
  const { size, digest, offset } = JSON.parse(intent);
  const inPlace = digestOf(readIfPresent(journalFile(folder)).subarray(0, size)) === digest;
  if (inPlace) replaceFile(cursorFile(folder), JSON.stringify({ offset }));
  rmSync(intentFile(folder));
}

export function migrate(folder, dryRun) {
  const unlock = takeLock(folder);
  try {
    if (!dryRun) finish(folder);
    const { count, journal, offset } = plan(folder);
    if (journal && !dryRun) {
      replaceFile(intentFile(folder), JSON.stringify({ size: journal.length, digest: digestOf(journal), offset }));
      replaceFile(journalFile(folder), journal);
      finish(folder);
    }
    return count;
  } finally {
    unlock();
  }
}
