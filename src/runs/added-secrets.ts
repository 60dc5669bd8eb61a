// Which secrets a change would bring into the repository. One that is committed already is not new.
import { askGit } from "../base/git.ts";
import { listSome, oneLine } from "../base/text.ts";
import { type Finding, secretsInFile } from "../secrets/files.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Home } from "../store/home.ts";
import type { Change } from "../trees/trees.ts";

export type Added = Finding & { path: string };

/** The user's repository, and its last commit if it has one. */
export type Committed = { workspace: string; head?: string };

/** Git searches by lines. */
const longestLine = (value: string): string => value.split(/\r?\n/).sort((a, b) => b.length - a.length)[0] ?? "";

/** Those of `values` that are in a file of the last commit. */
export async function whichCommitted({ workspace, head }: Committed, values: string[]): Promise<string[]> {
  if (!head || values.length === 0) return [];
  const input = `${[...new Set(values.map(longestLine))].join("\n")}\n`;
  const search = ["grep", "--text", "--no-color", "--no-line-number", "--no-column", "-hoFf", "-", head];
  const seen = [...new Set((await askGit(search, { cwd: workspace, input }))?.split("\n"))];
  return values.filter((value) => seen.some((line) => line.includes(longestLine(value))));
}

export function secretsAt(path: string, bytes: Buffer, redactor: Redactor): Added[] {
  return secretsInFile(path, bytes, redactor).map((finding) => ({ ...finding, path }));
}

export async function notCommitted(committed: Committed, found: Added[]): Promise<Added[]> {
  const old = new Set(await whichCommitted(committed, [...new Set(found.map(({ value }) => value))]));
  return found.filter(({ value }) => !old.has(value));
}

/** A large file is read in parts, each with the end of the part before. */
const OVERLAP_BYTES = 2 ** 14;

export async function addedSecrets(
  { trees, redactor }: Home,
  committed: Committed,
  changes: Change[],
): Promise<Added[]> {
  const found: Added[] = [];
  for (const { path, before, after } of changes) {
    if (!after || before?.digest === after.digest) continue;
    for (const { name, value } of redactor.findKnown(path))
      found.push({ path, line: 0, kind: `the value of ${name}, in its name`, value });
    let [rest, linesBefore] = [Buffer.alloc(0), 0];
    for await (const chunk of trees.chunks(after)) {
      const bytes = Buffer.concat([rest, chunk]);
      for (const each of secretsAt(path, bytes, redactor)) found.push({ ...each, line: linesBefore + each.line });
      rest = bytes.subarray(-OVERLAP_BYTES);
      linesBefore += bytes.toString("latin1", 0, bytes.length - rest.length).split("\n").length - 1;
    }
  }
  return notCommitted(committed, found);
}

/** File, line and kind, and never the value. */
export function describeAdded(added: Added[], redactor: Redactor): string {
  const places = new Map<string, string>();
  for (const { path, line, kind } of added) {
    const place = oneLine(redactor.redact(line > 0 ? `${path}:${line}` : path), 200);
    if (!places.has(place)) places.set(place, `${place} (${oneLine(redactor.redact(kind), 100)})`);
  }
  return listSome([...places.values()], 20);
}
