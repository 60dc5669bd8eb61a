// Stands between a command and `cargo test`. Takes the real `cargo`, then its arguments.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { plain } from "../../../base/text.ts";
import {
  type CargoCommand,
  CHOOSES_TARGETS,
  readCommand,
  readWorkspace,
  runs,
  type Target,
  type Workspace,
} from "./cargo/command.ts";
import { declaredTests } from "./cargo/declared.ts";
import { exitWith, handOver, listen, print, printError } from "./child.ts";
import { WARMING_VARIABLE } from "./events.ts";
import { brief, hideFromChildren, type Log, startRunner } from "./log.ts";

const [cargo = "cargo", ...args] = process.argv.slice(2);
const DOCTEST =
  /^test (.+?) - (?:(.*) )?\(line (\d+)\)(?: - compile(?: fail)?| - should panic)? \.\.\. (ok|FAILED|ignored)\b/;
const STATUSES = { ok: "pass", FAILED: "fail", ignored: "skip" } as const;

type Doctest = { path: string; item: string; line: number; status: keyof typeof STATUSES };
/** `errors` is what Cargo said, if it ran nothing because something did not compile. */
type Round = { code: number; errors?: string; isLibraryBroken: boolean };

/** Line numbers move as the file is edited, so an item's doctests go by their order. */
function reportDoctests(log: Log, { root, productFiles }: Workspace, doctests: Doctest[]): void {
  for (const { path, item, status } of doctests.sort((a, b) => a.line - b.line)) {
    // Older Cargo names the file from its package's folder.
    const places = [root, ...productFiles.map((file) => resolve(file, "../.."))].map((folder) => resolve(folder, path));
    const file = places.find(existsSync) ?? resolve(root, path);
    if (file.endsWith(".rs")) log({ event: "product", file });
    log({ event: "test", file, names: ["doc", item], status: STATUSES[status], isWritten: status === "ignored" });
  }
}

async function runRound({ lead, flags, rest }: CargoCommand, log: Log, workspace: Workspace): Promise<Round> {
  const runner = [process.execPath, join(import.meta.dirname, "cargo-binary.cjs"), log.path, workspace.root];
  const ours = ["--no-fail-fast", `--config=target.'cfg(all())'.runner=${JSON.stringify(runner)}`];
  // A quiet run prints a dot for each doctest, in place of its name.
  const loud = (words: string[]): string[] =>
    words.filter((word) => !/^(-q|--quiet|--no-fail-fast|--format=terse)$/.test(word));
  const doctests: Doctest[] = [];
  let [errors, failed] = ["", ""];
  const onOut = (text: string): void => {
    const [, path, item = "(the crate)", line, status] = DOCTEST.exec(plain(text)) ?? [];
    if (path) doctests.push({ path, item, line: Number(line), status: status as Doctest["status"] });
    print(text);
  };
  const code = await listen(
    cargo,
    [...loud(lead), "test", ...ours, ...loud(flags), "--", ...loud(rest)],
    onOut,
    (text) => {
      // A progress bar comes first, if the project asks for one.
      const line = plain(text.slice(text.lastIndexOf("\r") + 1));
      if (errors || /^error/.test(line)) errors = brief(`${errors}${line}\n`) as string;
      if (/^error: (could not compile|failed to run custom build)/.test(line)) failed += `${line}\n`;
      printError(text);
    },
  );
  reportDoctests(log, workspace, doctests);
  return {
    code,
    errors: code !== 0 && failed ? errors.trim() : undefined,
    isLibraryBroken: /\(lib\)|build/.test(failed),
  };
}

/** Gives how many tests the targets are sure to have. */
function expectAll({ rest }: CargoCommand, log: Log, targets: Target[], message?: string): number {
  let count = 0;
  for (const { root: file } of targets) {
    for (const { name } of declaredTests(file).filter((test) => runs(rest, test))) {
      log({ event: "test", file, names: [name], status: "expected", message });
      count += 1;
    }
  }
  return count;
}

/** Cargo runs nothing if one target does not compile, so each gets a run of its own. Gives what no test accounts for. */
async function runApart(
  command: CargoCommand,
  log: Log,
  workspace: Workspace,
  all: Round,
): Promise<string | undefined> {
  const flags = command.flags.filter((flag) => !CHOOSES_TARGETS.test(flag));
  const selectors = new Set(workspace.chosen.map(({ selector }) => selector));
  const hasDoctests = flags.length === command.flags.length && selectors.has("--lib");
  const counts: number[] = [];
  for (const selector of [...selectors, ...(hasDoctests ? ["--doc"] : [])]) {
    const { errors } = all.isLibraryBroken
      ? all
      : await runRound({ ...command, flags: [...flags, selector] }, log, workspace);
    const targets = workspace.chosen.filter((target) => target.selector === selector);
    if (errors) counts.push(expectAll(command, log, targets, `it does not compile: ${errors}`));
  }
  const isAccounted = counts.length > 0 && !counts.includes(0);
  return isAccounted ? undefined : `that something does not compile: ${all.errors?.split("\n", 2).join(" ")}`;
}

async function runWithPlugins(command: CargoCommand, log: Log): Promise<number> {
  const workspace = readWorkspace(cargo, command);
  if (!workspace) {
    log({ event: "end", problem: "that it cannot read the project's manifests" });
    return handOver(cargo, args);
  }
  for (const file of workspace.productFiles) log({ event: "product", file });
  expectAll(command, log, workspace.chosen);
  const round = await runRound(command, log, workspace);
  log({ event: "end", problem: round.errors && (await runApart(command, log, workspace, round)) });
  return round.code;
}

async function main(): Promise<number> {
  const command = readCommand(args);
  if (!command || args.some((word) => /^(--no-run|--list|-h|--help)$/.test(word))) return handOver(cargo, args);
  if (process.env[WARMING_VARIABLE]) {
    handOver(cargo, [...command.lead, "test", "--no-run", ...command.flags.filter((flag) => flag !== "--doc")]);
    return 0;
  }
  const log = startRunner("cargo test", { isShared: true }) as Log;
  hideFromChildren();
  return runWithPlugins(command, log);
}

exitWith(main());
