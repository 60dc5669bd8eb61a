import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { targetAt } from "../../base/disk.ts";
import { InputError } from "../../base/errors.ts";
import { type Fields, parseFields, text } from "../json.ts";
import { readClaudeRecord } from "./claude.ts";
import { readCodexRecord } from "./codex.ts";
import { readGeminiRecord } from "./gemini.ts";
import { type Entry, Transcript } from "./transcript.ts";

/** A record's shape tells whose it is, so a transcript can be read outside the session that wrote it. */
function readerOf(record: Fields): (record: Fields, transcript: Transcript) => void {
  if ("payload" in record) return readCodexRecord;
  return "$set" in record || ("id" in record && "content" in record) ? readGeminiRecord : readClaudeRecord;
}

/**
 * `cwd` is for a client that does not record its own. A last line that is not JSON is taken to be still on its way.
 * Any other is an error, since a rule would judge a history with a hole in it.
 */
export async function readTranscript(file: string, cwd: string): Promise<Entry[]> {
  if (!targetAt(file)?.isFile()) {
    throw new InputError(`there is no transcript at ${file}. See that the client keeps one for its sessions.`);
  }
  const transcript = new Transcript(cwd);
  let [line, offset, records, damaged] = [0, 0, 0, 0];
  for await (const source of createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })) {
    transcript.place = { line: ++line, offset };
    offset += Buffer.byteLength(source) + 1;
    if (source.trim() === "") continue;
    if (damaged) break;
    const record = parseFields(source.trim());
    if (Object.keys(record).length === 0) damaged = line;
    else records++;
    transcript.timestamp = text(record.timestamp);
    readerOf(record)(record, transcript);
  }
  if (damaged && (damaged < line || records === 0)) {
    throw new InputError(`${file}:${damaged}: this line of the transcript is not a JSON object. Mend or remove it.`);
  }
  return transcript.entries;
}
