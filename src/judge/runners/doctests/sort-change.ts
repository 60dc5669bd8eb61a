// Sorts a change to a file that holds doctests beside other things: a Python module, or Markdown that a crate includes.
import type { Doctests } from "../../../contract/contract.ts";
import type { Change, Trees } from "../../../trees/trees.ts";
import { doctestsIn } from "../rust/doctests.ts";
import { type Sorted, TESTS_PUT_BACK } from "../rust/sort-change.ts";
import { holdsAll } from "./edits.ts";
import { codeBlocksIn } from "./markdown.ts";
import { examplesIn, withFrozenDoctests } from "./python.ts";

const DROPS_DOCTEST = "it drops a frozen doctest. Keep each one, on something of the same name in the same file";

/** `sorted` is what the file's language has made of the change so far. Undefined when it is judged as it is. */
export async function sortDoctests(
  { path, before, after }: Change,
  sorted: Sorted | undefined,
  frozenDoctests: Doctests[],
  trees: Trees,
): Promise<Sorted | undefined> {
  const isUnseen = frozenDoctests.some(({ unseen }) => unseen.includes(path));
  if (!isUnseen && !frozenDoctests.some(({ files }) => files.includes(path))) return sorted;
  if (sorted && !sorted.judged) return sorted;
  const judged = sorted?.judged ?? after;
  const frozen = (await trees.text(before)) ?? "";
  const proposed = (judged?.kind === "link" ? undefined : await trees.text(judged)) ?? "";

  if (path.endsWith(".py")) {
    const text = withFrozenDoctests(frozen, proposed);
    if (isUnseen && !holdsAll(examplesIn(frozen), examplesIn(text))) return { why: DROPS_DOCTEST };
    if (!after || text === proposed) return undefined;
    return { ...TESTS_PUT_BACK, judged: text === frozen ? undefined : await trees.putText(text, after.kind) };
  }
  if (isUnseen) return holdsAll(doctestsIn(frozen), doctestsIn(proposed)) ? sorted : { why: DROPS_DOCTEST };
  const [was, now] = [frozen, proposed].map((text) => codeBlocksIn(text.split("\n")).join("\n\n"));
  const isProse = /\.(md|markdown|txt)$/i.test(path) && was === now && after?.kind !== "link";
  return isProse ? sorted : { why: "the code in it is run as doctests, which are frozen", isTest: true };
}
