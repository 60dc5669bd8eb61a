import { join } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { bytesAt } from "../base/disk.ts";
import { Fault } from "../base/errors.ts";
import { tempFolder } from "../base/folders.ts";
import { tryGit } from "../base/git.ts";
import type { Digest } from "../base/hash.ts";
import { readUserText } from "../base/text.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { writeChanges, writeTree } from "./checkout.ts";
import { snapshot } from "./snapshot.ts";
import type { Change, TreeStore } from "./trees.ts";

/**
 * The changes as a unified diff. `options` are those of `git diff`. Known secrets are taken out, except from a `--binary`
 * one, which is for applying.
 */
export async function patchOf(
  changes: readonly Change[],
  { trees, scratch, redactor }: TreeStore & { redactor: Redactor },
  ...options: string[]
): Promise<string> {
  if (changes.length === 0) return "";
  using folder = tempFolder(scratch);
  for (const [name, side] of [
    ["a", "before"],
    ["b", "after"],
  ] as const) {
    await writeChanges(
      join(folder.path, name),
      changes.map((change) => ({ path: change.path, after: change[side] })),
      trees,
    );
  }
  const flags = [
    "--no-index",
    "--no-prefix",
    "--no-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    ...options,
  ];
  const place = { cwd: folder.path, own: true, env: { GIT_CEILING_DIRECTORIES: scratch } };
  const { code, stdout, stderr } = await tryGit(["-c", "core.quotePath=false", "diff", ...flags, "a", "b"], place);
  if (code !== 0 && code !== 1) throw new Fault(`git diff failed: ${stderr.trim()}`);
  // For a file on one side only, git names that side twice.
  const patch = stdout.toString().replace(/^diff --git ("?)[ab](\/.*) \1[ab]\2$/gm, "diff --git $1a$2 $1b$2");
  return options.includes("--binary") ? patch : redactor.redactKnown(patch);
}

const MAX_PATCH_MEGABYTES = 64;

/**
 * A patch as git wrote it. Its hunks may hold any encoding and line ending, so the bytes are kept, unless a BOM or the
 * ending of its first line shows that it was saved again.
 */
function readPatch(file: string): Buffer {
  const bytes = bytesAt(file, MAX_PATCH_MEGABYTES * 2 ** 20);
  const isAsWritten = bytes && !getBOMEncoding(bytes) && !/^[^\n]*\r\n/.test(bytes.toString("latin1", 0, 2 ** 16));
  const patch = isAsWritten ? bytes : Buffer.from(readUserText(file, file, MAX_PATCH_MEGABYTES));
  return patch.at(-1) === "\n".charCodeAt(0) ? patch : Buffer.concat([patch, Buffer.from("\n")]);
}

/** `base` with the patch in `file` applied, or git's reason for refusing it. */
export async function patched(
  base: Digest,
  file: string,
  { trees, scratch }: TreeStore,
): Promise<{ tree: Digest } | { why: string }> {
  const input = readPatch(file);
  using temporary = tempFolder(scratch);
  const cwd = join(temporary.path, "tree");
  await writeTree(cwd, base, trees);
  const options = { cwd, own: true, env: { GIT_CEILING_DIRECTORIES: temporary.path } };
  const exact = await tryGit(["apply", "-"], { ...options, input });
  // The patch and the tree may differ in their line endings.
  const { code } =
    exact.code === 0 ? exact : await tryGit(["apply", "--ignore-whitespace", "-"], { ...options, input });
  if (code === 0) return { tree: (await snapshot(cwd, trees)).tree };
  return { why: /^error: .*/m.exec(exact.stderr)?.[0] ?? exact.stderr.trim() };
}
