import { join } from "node:path";
import { Fault, InputError } from "../base/errors.ts";
import { tempFolder } from "../base/folders.ts";
import { tryGit } from "../base/git.ts";
import { writeChanges } from "../store/checkout.ts";
import type { Change } from "../store/trees.ts";
import type { Referee } from "./referee.ts";
import type { RunState, ScoredAttempt } from "./state.ts";

/** The changes as a unified diff. */
export async function patchOf(changes: readonly Change[], { trees, scratch }: Referee, context = 3): Promise<string> {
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
    `--unified=${context}`,
  ];
  const options = { cwd: folder.path, own: true, env: { GIT_CEILING_DIRECTORIES: scratch } };
  const { code, stdout, stderr } = await tryGit(["-c", "core.quotePath=false", "diff", ...flags, "a", "b"], options);
  if (code !== 0 && code !== 1) throw new Fault(`git diff failed: ${stderr.trim()}`);
  // For a file on one side only, git names that side twice.
  return stdout.toString().replace(/^diff --git ("?)[ab](\/.*) \1[ab]\2$/gm, "diff --git $1a$2 $1b$2");
}

export function kindOfChange({ before, after }: Change): "added" | "deleted" | "changed" {
  return before ? (after ? "changed" : "deleted") : "added";
}

/** By its number or its id. */
export function findAttempt({ id, ...state }: RunState, name: string): ScoredAttempt {
  const scored = [...state.voided, ...state.scored];
  const attempt = scored.find((each) => each.id === name || `${each.number}` === name);
  if (attempt) return attempt;
  throw new InputError(
    `--attempt ${name}: ${id} has ${scored.length > 0 ? `attempts 1 to ${scored.length}` : "no attempts yet"}.`,
  );
}
