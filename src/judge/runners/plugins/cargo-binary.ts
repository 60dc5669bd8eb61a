// Cargo's runner for each test binary. Takes the log, the workspace's root, the binary, then its arguments.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { binaryWords } from "./cargo/command.ts";
import { exitWith, handOver, listen, outputOf, print, printError } from "./child.ts";
import { brief, logTo } from "./log.ts";

const [logPath = "", workspace = "", binary = "", ...args] = process.argv.slice(2);
const log = logTo(logPath);
const words = binaryWords(args).filter((word) => !/^--(logfile|format|fail-fast)/.test(word));
/** Results are passed on as they come, since a test that hangs takes this process with it. */
const POLL_MS = 100;

/** The crate's root file, which is the first that the compiler read. A doctest has no such record. */
function rootFile(): string | undefined {
  const record = existsSync(`${binary}.d`) ? readFileSync(`${binary}.d`, "utf8") : "";
  const first = /: ((?:\\ |\S)+)/.exec(record)?.[1];
  return first && resolve(workspace, first.replaceAll("\\ ", " "));
}

/** Each listed test's outcome in the runner's own log, which nothing that a test prints can garble. */
function outcomesIn(results: string, listed: Set<string>): Map<string, string> {
  const outcomes = new Map<string, string>();
  let outcome: string | undefined;
  // The reason for a failure comes before the name, and may take several lines.
  for (const line of (existsSync(results) ? readFileSync(results, "utf8") : "").split("\n").slice(0, -1)) {
    outcome ??= /^(ok|failed|ignored)\b/.exec(line)?.[1];
    const name = line.slice(line.lastIndexOf(" ") + 1);
    if (!outcome || !listed.has(name)) continue;
    outcomes.set(name, outcome);
    outcome = undefined;
  }
  return outcomes;
}

/** Starts the binary once, and takes the tests that answer out of `left`. */
async function runOnce(file: string, left: Set<string>, given: string[]): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "holdto-"));
  const results = join(folder, "results");
  const listed = new Set(left);
  const said = new Map<string, string>();
  let speaker: string | undefined;
  const passOn = (withFailures: boolean): void => {
    for (const [name, outcome] of outcomesIn(results, listed)) {
      if ((outcome === "failed" && !withFailures) || !left.delete(name)) continue;
      const status = outcome === "ok" ? "pass" : outcome === "failed" ? "fail" : "skip";
      log({
        event: "test",
        file,
        names: [name],
        status,
        message: said.get(name)?.trim(),
        isWritten: status === "skip",
      });
    }
  };
  const onOut = (line: string): void => {
    const heading = /^---- (\S+) stdout ----$|^(failures|successes):$/.exec(line);
    if (heading) speaker = heading[1];
    else if (speaker) said.set(speaker, brief(`${said.get(speaker) ?? ""}${line}\n`) as string);
    print(line);
  };
  const polling = setInterval(passOn, POLL_MS, false);
  const code = await listen(binary, [...given, `--logfile=${results}`], onOut, (line) => {
    if (!line.includes("`--logfile` is deprecated")) printError(line);
  });
  clearInterval(polling);
  passOn(true);
  rmSync(folder, { recursive: true, force: true });
  return code;
}

/** An exit or an abort takes other tests down too. Run one at a time, the first that does not answer is to blame. */
async function runRest(file: string, left: Set<string>): Promise<boolean> {
  const flags = words.filter((word) => /^--(ignored|include-ignored|no-?capture|show-output)$/.test(word));
  let isBlamed = false;
  while (left.size > 0) {
    const code = await runOnce(file, left, [...flags, "--test-threads=1", "--exact", ...left]);
    const [name] = left;
    if (name === undefined) break;
    left.delete(name);
    isBlamed = true;
    const message = `the test binary exited with status ${code} while it ran`;
    log({ event: "test", file, names: [name], status: "fail", message });
  }
  return isBlamed;
}

async function runWithPlugins(file: string): Promise<number> {
  const listing = outputOf(binary, [...words, "--list", "--format=terse"]);
  const listed = Array.from(listing.matchAll(/^(\S+): (?:test|bench(?:mark)?)$/gm), (match) => match[1] as string);
  const left = new Set(listed);
  log({ event: "file", file, status: "loaded" });
  for (const name of left) log({ event: "test", file, names: [name], status: "expected" });
  const code = await runOnce(file, left, words);
  // 101 is the runner's own status for a failing test.
  const isCutShort = left.size > 0 || (code !== 0 && code !== 101);
  if (isCutShort && !(await runRest(file, left)))
    log({ event: "file", file, status: "broken", message: `the test binary ended early, with status ${code}` });
  return isCutShort ? code || 101 : code;
}

/** A target with `harness = false` is a program, and its status is all that it says. */
function runScript(file: string): number {
  log({ event: "file", file, status: "started", script: true });
  const code = handOver(binary, args);
  log({ event: "file", file, status: code === 0 ? "done" : "broken", message: `it exited with status ${code}` });
  return code;
}

async function main(): Promise<number> {
  const file = rootFile();
  if (!file) return handOver(binary, args);
  return readFileSync(binary).includes("RUST_TEST_NOCAPTURE") ? runWithPlugins(file) : runScript(file);
}

exitWith(main());
