import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { lineSplitter } from "../../../base/lines.ts";

type Listener = (line: string) => void;

/** How long output may trail a program's exit. A server that a test left running holds the pipes open for good. */
const TRAILING_MS = 2000;

const statusOf = (code: number | null, signal: NodeJS.Signals | null): number =>
  code ?? 128 + constants.signals[signal ?? "SIGKILL"];

export const print: Listener = (line) => void process.stdout.write(`${line}\n`);
export const printError: Listener = (line) => void process.stderr.write(`${line}\n`);

/** Runs a program as if the runner plugins were not there, and gives its status. */
export function handOver(program: string, args: string[]): number {
  const { status, signal } = spawnSync(program, args, { stdio: "inherit" });
  return statusOf(status, signal);
}

/** What a program prints on stdout, whatever its status. */
export function outputOf(program: string, args: string[]): string {
  return spawnSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 28, stdio: ["ignore", "pipe", "ignore"] }).stdout;
}

function eachLine(stream: Readable, listener: Listener): void {
  const { add, end } = lineSplitter(Number.POSITIVE_INFINITY, listener);
  stream.on("data", add).on("end", end);
}

/** Runs a program, passes each line of its output to a listener, and gives its status. */
export async function listen(program: string, args: string[], onOut: Listener, onError: Listener): Promise<number> {
  const child = spawn(program, args, { stdio: ["inherit", "pipe", "pipe"] });
  eachLine(child.stdout, onOut);
  eachLine(child.stderr, onError);
  const closed = once(child, "close");
  const [code, signal] = await once(child, "exit");
  await Promise.race([closed, sleep(TRAILING_MS, undefined, { ref: false })]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  return statusOf(code, signal);
}

export function exitWith(status: Promise<number>): void {
  void status.then((code) => {
    process.exitCode = code;
  });
}
