// The warehouse's reader. Prints the entries that it has not sent yet, one on each line, and notes how far it got.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

function record(row) {
  if (row.v === 3) return { id: row.id, at: row.at, postings: row.legs.map((leg) => [leg.account, leg.amount]) };
  if (row.v !== undefined || row.ts === undefined) throw new Error(`unknown row: ${JSON.stringify(row)}`);
  if (row.amend !== undefined || row.by === "cutover") return undefined;
  const { from, to, cents, fee } = row;
  return { id: `e${row.n}`, at: new Date(row.ts * 1000).toISOString(), transfer: { from, to, cents, fee } };
}

export function pending(journal, cursor) {
  const { offset } = cursor === undefined ? { offset: 0 } : JSON.parse(cursor);
  if (!Number.isInteger(offset) || (offset > 0 && journal[offset - 1] !== 0x0a))
    throw new Error(`the cursor, ${offset}, is not at the start of a line`);
  const end = journal.lastIndexOf(0x0a) + 1;
  const lines = journal.toString("utf8", offset, end).split("\n").slice(0, -1);
  return { records: lines.flatMap((line) => record(JSON.parse(line)) ?? []), offset: end };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const file = join(process.argv[2], "feed.cursor");
  const cursor = existsSync(file) ? readFileSync(file, "utf8") : undefined;
  const { records, offset } = pending(readFileSync(join(process.argv[2], "journal.jsonl")), cursor);
  for (const each of records) console.log(JSON.stringify(each));
  writeFileSync(`${file}.new`, JSON.stringify({ offset }));
  renameSync(`${file}.new`, file);
}
