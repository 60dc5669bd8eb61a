// A sealed file is gzip of lines: a header, then each object that the contract rests on, in base64.
// Objects are named by their digests, so the contract's digest vouches for every byte that is used.
import { createReadStream, createWriteStream, renameSync, rmSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { Fault, InputError, ifPresent, messageOf } from "../base/errors.ts";
import type { Digest } from "../base/hash.ts";
import { isWithin, realPath } from "../base/paths.ts";
import type { Contract } from "../contract/contract.ts";
import { getJson, getObject, ObjectWriter } from "../store/objects.ts";
import type { Trees } from "../store/trees.ts";
import type { Run } from "./ledger.ts";
import { frozenIn } from "./state.ts";

const HEADER = "holdto sealed contract, format 1";

async function* treeObjects(tree: Digest, trees: Trees): AsyncGenerator<Digest> {
  const folder = await trees.folder(tree);
  if (folder.size > 0) yield tree;
  for (const entry of folder.values()) {
    if (entry.kind === "tree") yield* treeObjects(entry.digest, trees);
    else yield* [entry.digest, ...(entry.chunked ? await getJson<Digest[]>(trees.objects, entry.digest) : [])];
  }
}

/** The reference is left out: no judging needs it. */
async function objectsOf(digest: Digest, trees: Trees): Promise<Set<Digest>> {
  const { base, hidden, written, checks } = await getJson<Contract>(trees.objects, digest);
  const all = new Set([digest, ...checks.flatMap((check) => (check.kind === "cases" ? check.cases : []))]);
  for (const tree of [base, hidden, written?.visible, written?.hidden].filter((each) => each !== undefined))
    for await (const object of treeObjects(tree, trees)) all.add(object);
  return all;
}

export async function seal({ referee: { trees }, state }: Run, out: string): Promise<{ file: string; digest: Digest }> {
  const file = realPath(out);
  if (isWithin(state.workspace, file)) {
    throw new InputError(
      `--out ${out} is inside the workspace, where the agent could read the hidden material in it. Give a path outside ${state.workspace}.`,
    );
  }
  const digest = frozenIn(state).contract;
  async function* lines(): AsyncGenerator<string> {
    yield `${HEADER}\n`;
    for (const object of await objectsOf(digest, trees))
      yield `${(await getObject(trees.objects, object)).toString("base64")}\n`;
  }
  const partial = `${file}.${process.pid}.partial`;
  try {
    await pipeline(lines, createGzip(), createWriteStream(partial, { mode: 0o600, flags: "wx" }));
    renameSync(partial, file);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error instanceof Fault
      ? error
      : new InputError(`--out ${out} cannot be written (${messageOf(error)}). Give a file in a folder that exists.`);
  }
  return { file, digest };
}

/** Reads a sealed file into the store, and gives the contract with that digest, whole. */
export async function unseal(file: string, digest: Digest, trees: Trees): Promise<Contract> {
  if (!/^[0-9a-f]{64}$/.test(digest))
    throw new InputError("--digest must be the 64 hexadecimal digits that `holdto seal` printed.");
  if (!ifPresent(() => statSync(file).isFile()))
    throw new InputError(`${file} is not a file. Give the one that \`holdto seal\` wrote.`);
  const damaged = (why: string): InputError =>
    new InputError(`${file} is damaged, or is not a sealed file (${why}). Make it again with \`holdto seal\`.`);
  const writer = new ObjectWriter(trees.objects);
  const held = new Set<Digest>();
  try {
    await pipeline(createReadStream(file), createGunzip(), async (input) => {
      let header: string | undefined;
      for await (const line of createInterface({ input: input as NodeJS.ReadableStream })) {
        if (header === undefined) header = line;
        else held.add(await writer.add(Buffer.from(line, "base64")));
        if (header !== HEADER) throw new Error("its format is unknown; a newer holdto may read it");
      }
    });
  } catch (error) {
    throw error instanceof Fault ? error : damaged(messageOf(error));
  }
  await writer.flush();
  if (!held.has(digest))
    throw new InputError(
      `${file} does not hold the contract with that digest. It is another contract, or it was altered; check both against what \`holdto seal\` printed.`,
    );
  const needed = await objectsOf(digest, trees).catch(() => undefined);
  if (!needed || [...needed].some((object) => !held.has(object))) throw damaged("part of the contract is missing");
  return getJson(trees.objects, digest);
}
