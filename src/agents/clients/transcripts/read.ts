import { createReadStream } from "node:fs";
import { targetAt } from "../../../base/disk.ts";
import { InputError } from "../../../base/errors.ts";
import { lineSplitter } from "../../../base/lines.ts";
import { readClaudeRecord } from "../claude/transcript.ts";
import { readCodexRecord } from "../codex/transcript.ts";
import { readGeminiRecord } from "../gemini/transcript.ts";
import { type Fields, parseFields, text } from "../json.ts";
import { type Entry, Transcript } from "./transcript.ts";

const MAX_GIGABYTES = 1;
const MAX_LINE_MEGABYTES = 256;

/** Each with its "\n", if it has one. */
async function* linesOf(file: string): AsyncGenerator<string> {
  const maxLength = MAX_LINE_MEGABYTES * 2 ** 20;
  const ready: string[] = [];
  const lines = lineSplitter(maxLength + 1, (line) => {
    if (line.length > maxLength)
      throw new InputError(`${file} has a line of more than ${MAX_LINE_MEGABYTES} MB. Remove that line.`);
    ready.push(line);
  });
  for await (const chunk of createReadStream(file)) {
    lines.add(chunk);
    yield* ready.splice(0).map((line) => `${line}\n`);
  }
  lines.end();
  yield* ready;
}

/** A record's shape tells whose it is, so a transcript can be read outside the session that wrote it. */
function readerOf(record: Fields): (record: Fields, transcript: Transcript) => void {
  if ("payload" in record) return readCodexRecord;
  return "$set" in record || ("id" in record && "content" in record) ? readGeminiRecord : readClaudeRecord;
}

/**
 * `cwd` is for a client that does not record its own. A last line that has no end is taken to be still on its way.
 * Any other that is not JSON is an error, since a rule would judge a history with a hole in it.
 */
export async function readTranscript(file: string, cwd: string): Promise<Entry[]> {
  const stats = targetAt(file);
  if (!stats?.isFile()) {
    throw new InputError(`there is no transcript at ${file}. See that the client keeps one for its sessions.`);
  }
  if (stats.size > MAX_GIGABYTES * 2 ** 30)
    throw new InputError(`${file} is larger than the limit of ${MAX_GIGABYTES} GB. Begin a new session.`);
  const transcript = new Transcript(cwd);
  let [line, offset, records] = [0, 0, 0];
  for await (const source of linesOf(file)) {
    transcript.place = { line: ++line, offset };
    offset += Buffer.byteLength(source);
    if (source.trim() === "") continue;
    const record = parseFields(source.trim());
    if (Object.keys(record).length === 0) {
      if (records > 0 && !source.endsWith("\n")) break;
      const cause = source.includes("\0")
        ? "this is not UTF-8 text, and may be UTF-16. Save it as UTF-8."
        : "this line of the transcript is not a JSON object. Fix or remove it.";
      throw new InputError(`${file}:${line}: ${cause}`);
    }
    records++;
    transcript.timestamp = text(record.timestamp);
    readerOf(record)(record, transcript);
  }
  return transcript.entries;
}
