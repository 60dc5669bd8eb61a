import { createHash } from "node:crypto";
import { LedgerError } from "./errors.js";

function canonical(value) {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}

export const fingerprint = (path, body) =>
  createHash("sha256")
    .update(canonical([path, body]))
    .digest("hex");

export function readKey(key) {
  if (key === undefined || /^[ -~]{1,128}$/.test(key)) return key;
  throw new LedgerError("bad_request", "the key must be 1 to 128 printable characters");
}

/** The used keys. Each is stored in the row that it made, so that neither can outlive the other. */
export class Retries {
  #rows = new Map();

  note(row) {
    if (row.retry) this.#rows.set(JSON.stringify([row.client, row.retry.key]), row);
  }

  /** The first answer, from the row alone: accounts may have been renamed since, and the entry reversed. */
  answer(client, key, request) {
    const row = this.#rows.get(JSON.stringify([client, key]));
    if (!row) return undefined;
    if (row.retry.request !== request) throw new LedgerError("key_reused", "that key was used for another request");
    const { id, at, memo, legs, meta, reverses, retry } = row;
    return { entry: { id, at, client, memo, legs, meta, reverses, reversedBy: null }, balances: retry.balances };
  }
}
