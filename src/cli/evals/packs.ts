// `pack list`, `validate`, `new` and `from-run`.
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { harnessIn } from "../../api/harness.ts";
import { writeRecovery } from "../../authoring/from-run.ts";
import { keyFor, newPack } from "../../authoring/new-pack.ts";
import { type ValidateOptions, type Validation, validate } from "../../authoring/validate.ts";
import { wreckOfRun, wreckOfTrial } from "../../authoring/wreck.ts";
import { InputError } from "../../base/errors.ts";
import { tempFolder } from "../../base/folders.ts";
import { isFolder, isWithin, packageFile, realPath } from "../../base/paths.ts";
import { count, indent, oneLine, plain, shellQuote, table } from "../../base/text.ts";
import { entryOf } from "../../packs/catalog.ts";
import { loadPacks } from "../../packs/load.ts";
import type { Pack } from "../../packs/pack.ts";
import { openReferee } from "../../runs/referee.ts";
import { findRun } from "../../runs/state/find.ts";
import { openHome } from "../../store/home.ts";
import type { Reply } from "../../tools/toolset.ts";
import { memoryObjects } from "../../trees/objects.ts";
import { Trees } from "../../trees/trees.ts";
import type { Terminal } from "../cli.ts";

const orBuiltIn = (references: string[]): string[] => (references.length > 0 ? references : [packageFile("packs")]);

export async function listPacks(_terminal: Terminal, references: string[]): Promise<Reply> {
  const entries = (await loadPacks(orBuiltIn(references), new Trees(memoryObjects()))).map(entryOf);
  const hard = entries.filter(({ split }) => split === "hard");
  // Each recovery pack comes under the pack whose queue it is in.
  const queued = hard.flatMap((entry) => [entry, ...entries.filter(({ key }) => entry.siblings.includes(key))]);
  const rows = [...new Set([...queued, ...entries])].map(
    ({ key, kind, split, tier, horizon, composition, verifier, reset, version }) => [
      `${split === "recovery" && hard.length > 0 ? "  " : ""}${key}`,
      ...[kind, split, tier, horizon, composition, verifier, reset, version.slice(0, 8)],
    ],
  );
  return {
    text: table([["KEY", "KIND", "SPLIT", "TIER", "HORIZON", "COMPOSITION", "VERIFIER", "RESET", "VERSION"], ...rows]),
    data: entries,
    exitCode: 0,
  };
}

function describeValidation({ key, valid, seeds, faults, notes, rewards }: Validation): string {
  const scores = Object.entries(rewards).map(([script, reward]) => `${script.replace("failure:", "")} ${reward}`);
  const details = [...faults.map((fault) => `Fault: ${fault}`), ...notes.map((note) => `Note: ${note}`)];
  return [
    `${key}: ${valid ? `valid on ${count(seeds, "seed")}` : "NOT valid"} (${scores.join(", ")})`,
    ...details.map((line) => indent(line)),
  ].join("\n");
}

export async function validatePacks(
  terminal: Terminal,
  references: string[],
  options: ValidateOptions & { sandbox?: string },
): Promise<Reply> {
  // Drafts have no place in the user's store.
  using temporary = tempFolder(realPath(tmpdir()));
  await using home = await openHome(join(temporary.path, "state"));
  const loaded = await loadPacks(orBuiltIn(references), home.trees);
  const harness = await harnessIn(
    terminal,
    home,
    options.sandbox,
    loaded.flatMap(({ folders }) => folders),
    loaded.some(({ pack }) => pack.harbor),
  );
  const validations: Validation[] = [];
  for (const each of loaded) {
    terminal.display.tell({ type: "doing", text: `Validating ${each.pack.key}` });
    validations.push(await validate(harness, each, options));
  }
  return {
    text: plain(validations.map(describeValidation).join("\n")),
    data: validations,
    exitCode: Number(validations.some(({ valid }) => !valid)),
  };
}

export async function createPack(_terminal: Terminal, folder: string, { kind }: Pick<Pack, "kind">): Promise<Reply> {
  await newPack(resolve(folder), kind);
  const text = `Made ${folder}. Change it into your own, and try it with \`holdto pack validate ${shellQuote(folder)}\`.`;
  return { text, data: { folder: resolve(folder), kind }, exitCode: 0 };
}

export async function packFromRun(
  terminal: Terminal,
  given: string | undefined,
  options: { out?: string; oracle?: string; sandbox?: string },
): Promise<Reply> {
  if (given?.startsWith("job_"))
    throw new InputError(
      `Give one of the job's trials, or a run. \`holdto jobs ${oneLine(given, 40)}\` lists its trials.`,
    );
  await using referee = await openReferee({ signal: terminal.signal });
  const run = given?.startsWith("trial_") ? undefined : await findRun(referee, given, process.cwd());
  const id = run?.state.id ?? (given as string);
  const target = realPath(
    resolve(options.out ?? join(run ? dirname(run.state.workspace) : "", `recover-${id.split("_")[1]}`)),
  );
  if (run && isWithin(run.state.workspace, target))
    throw new InputError(
      `--out ${options.out} is inside the run's workspace, where its agent could read the hidden files. Give a folder outside it.`,
    );
  if (!isFolder(dirname(target)))
    throw new InputError(`--out ${options.out}: ${dirname(target)} does not exist. Make it first.`);
  keyFor(target);
  const harness = await harnessIn(terminal, referee, options.sandbox, []);
  const wreck = await (run ? wreckOfRun(referee, id) : wreckOfTrial(harness, id));
  const recovery = await writeRecovery(harness, wreck, target, options.oracle && resolve(options.oracle));
  const next = recovery.draft
    ? "It is a draft until hidden/ has an oracle; --oracle PATCH gives one."
    : `\`holdto pack validate ${shellQuote(target)}\` tries it.`;
  return {
    text: `Made ${target}, where ${recovery.stages.join(", ")} must still be met.\n${next}`,
    data: recovery,
    exitCode: 0,
  };
}
