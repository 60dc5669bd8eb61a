import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { LedgerError } from "./errors.js";

export const journalFile = (folder) => join(folder, "journal.jsonl");

export function readIfPresent(file) {
  try {
    return readFileSync(file);
  } catch (error) {
    if (error.code === "ENOENT") return Buffer.alloc(0);
    throw error;
  }
}

/** The rows of the finished lines, and how many bytes those lines take. */
export function parseJournal(bytes) {
  const size = bytes.lastIndexOf("\n") + 1;
  const lines = bytes.toString("utf8", 0, size).split("\n").slice(0, -1);
  const rows = lines.map((line, index) => {
    try {
      return JSON.parse(line);
    } catch {
      throw new LedgerError("corrupt", `line ${index + 1} of the journal is not JSON`);
    }
  });
  return { rows, size };
}

/** The journal, open for appending. Only the holder of the lock may have one. */
export class Journal {
  #handle;
  #size;

  constructor(handle, size) {
    this.#handle = handle;
    this.#size = size;
  }

  static async open(folder) {
    const { rows, size } = parseJournal(readIfPresent(journalFile(folder)));
    const handle = await open(journalFile(folder), "a");
    await handle.truncate(size);
    return { journal: new Journal(handle, size), rows };
  }

  /** Resolves once the row is on disk. Calls must not overlap. */
  async append(row) {
    const line = Buffer.from(`${JSON.stringify(row)}\n`);
    try {
      await this.#handle.appendFile(line);
      await this.#handle.datasync();
      this.#size += line.length;
    } catch (error) {
      await this.#handle.truncate(this.#size);
      throw error;
    }
  }

  close() {
    return this.#handle.close();
  }
}
