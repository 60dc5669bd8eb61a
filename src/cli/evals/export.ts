import { createWriteStream, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { followLinks, targetAt } from "../../base/disk.ts";
import { attempt, codeOf, InputError, messageOf, NotFound } from "../../base/errors.ts";
import { sweepTempFolders } from "../../base/folders.ts";
import { partialOf } from "../../base/lock.ts";
import { count } from "../../base/text.ts";
import { recordsOf } from "../../evals/export/export.ts";
import { OF_PAIR } from "../../evals/export/formats.ts";
import type { Format } from "../../evals/export/names.ts";
import { type Job, readJob, type Trial, trialsOf } from "../../evals/jobs/records.ts";
import { readTrial } from "../../evals/trials/stepping.ts";
import { openHome } from "../../store/home.ts";
import type { Store } from "../../store/store.ts";
import type { Reply } from "../../tools/toolset.ts";
import type { Terminal } from "../cli.ts";

type ExportFlags = { format: Format; failed?: boolean; passed?: boolean; out?: string };

async function sourceOf(store: Store, id: string): Promise<Job | Trial> {
  if (!id.startsWith("trial_")) return readJob(store, id);
  const { result } = await readTrial(store, id);
  if (result) return result;
  throw new InputError(`${id} has no result yet. \`holdto trial close ${id}\` grades it.`);
}

/** The id of the job whose agent did the work, or of the earliest that is known, if `gc` has taken one. */
async function originOf(store: Store, { id, regrades }: Job): Promise<string> {
  if (!regrades) return id;
  return readJob(store, regrades).then(
    (job) => originOf(store, job),
    (error: unknown) => (error instanceof NotFound ? regrades : Promise.reject(error)),
  );
}

/** A file that is there stays as it is unless there is something to write. */
async function toFile(lines: AsyncIterable<string>, out: string, isEmpty: () => boolean): Promise<void> {
  // The file is renamed into place, which would replace a device, a pipe or a link.
  if (targetAt(out)?.isFile() === false)
    throw new InputError(`--out ${out} is not a plain file. Give one, or remove --out to write to stdout.`);
  const file = followLinks(resolve(out));
  const partial = partialOf(file);
  attempt(() => sweepTempFolders(dirname(file)));
  try {
    await pipeline(lines, createWriteStream(partial));
    if (!isEmpty()) renameSync(partial, file);
  } catch (error) {
    if (!/^E(NOENT|ACCES|ISDIR|NOTDIR|ROFS)$/.test(codeOf(error) ?? "")) throw error;
    throw new InputError(`--out ${out} cannot be written (${messageOf(error)}). Give a file in a folder that exists.`);
  } finally {
    await rm(partial, { force: true }).catch(() => {});
  }
}

export async function exportJobs(
  { display, signal }: Terminal,
  ids: string[],
  { format, failed, passed, out }: ExportFlags,
): Promise<Reply> {
  if (passed && format in OF_PAIR)
    throw new InputError("A pair needs a worse rollout, which --passed would leave out. Remove it.");
  await using home = await openHome();
  const sources: (Job | Trial)[] = [];
  for (const id of new Set(ids)) sources.push(await sourceOf(home.store, id));
  const played = await Promise.all(
    sources.flatMap((source) => ("packs" in source ? originOf(home.store, source) : [])),
  );
  if (new Set(played).size < played.length)
    display.say("A job and its regrades hold the same rollouts, so those are taken more than once.", "yellow");
  async function* trials(): AsyncGenerator<Trial> {
    for (const source of sources) {
      if ("packs" in source) yield* trialsOf(home.store, source);
      else if (!ids.includes(source.job ?? "")) yield source;
    }
  }
  const skipped: Record<string, number> = {};
  const onSkip = (why: string): void => {
    skipped[why] = (skipped[why] ?? 0) + 1;
  };
  let exported = 0;
  async function* lines(): AsyncGenerator<string> {
    for await (const record of recordsOf(home, trials(), {
      format,
      only: failed ? "failed" : passed ? "passed" : undefined,
      onSkip,
    })) {
      signal.throwIfAborted();
      exported++;
      yield `${JSON.stringify(record)}\n`;
    }
  }
  if (out !== undefined) await toFile(lines(), out, () => exported === 0);
  else {
    // A reader such as `head` may have had enough.
    await pipeline(lines, process.stdout, { end: false }).catch(
      (error) => codeOf(error) === "EPIPE" || Promise.reject(error),
    );
  }
  for (const [why, times] of Object.entries(skipped)) display.say(`Skipped ${times}: ${why}.`, "yellow");
  const text =
    exported === 0
      ? "Nothing is left to export."
      : `Exported ${count(exported, "record")}${out === undefined ? "" : ` to ${out}`}.`;
  const isPrinted = out === undefined || (exported === 0 && !process.argv.includes("--json"));
  if (isPrinted) display.say(text);
  return {
    text,
    data: { format, exported, skipped, out },
    exitCode: Number(exported === 0),
    isPrinted,
  };
}
