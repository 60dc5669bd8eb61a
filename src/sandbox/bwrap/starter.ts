// To fork Node costs far more than to fork a shell. So a long job keeps small shells, and has them start bubblewrap.
import { spawn } from "node:child_process";
import { closeSync, ftruncateSync, readlinkSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import { attempt } from "../../base/errors.ts";
import { memoryFile } from "../../base/memory-file.ts";
import { once } from "../../base/once.ts";
import { type ProcessRow, processTable, sendSignal } from "../../base/processes.ts";
import { shellQuote } from "../../base/text.ts";
import { closeStreams, type Started, type Streams, startChild } from "../start.ts";
import type { Launcher } from "../supervise.ts";
import type { BwrapFeatures } from "./features.ts";

/** A back end that has run this many commands is likely to run many more. */
export const DIRECT_STARTS = 8;
const KILLED = 137;
/** Nothing is ever sent on descriptor 3, so this ends the shell when holdto dies, and bubblewrap dies with its parent. */
const WATCH = "(read -r _ <&3; kill -KILL 0) &";

/** A shell cannot be handed a descriptor, but it can open ours. */
const ownDescriptors = once(() => `/proc/${readlinkSync("/proc/self")}/fd`);
const pathOf = (descriptor: number): string => `${ownDescriptors()}/${descriptor}`;

const starts = new WeakMap<BwrapFeatures, number>();
const idle = new Set<Starter>();
let areUsable = true;

/** They are waited for, so that the CPU time of what they ran counts as this process's. */
const closeAtExit = once(() =>
  process.on("beforeExit", () => {
    for (const starter of idle) starter.close();
  }),
);

/** A shell that runs one line at a time, and reports on descriptor 3: an empty line from the sandbox, then the status. */
class Starter {
  readonly #shell = spawn("/bin/sh", [], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore", "pipe"],
  });
  readonly #reports = this.#shell.stdio?.[3] as Socket | undefined;
  readonly #options: number;
  #isOpen = true;
  #heard = "";
  #onStatus: (status: number) => void = () => {};

  /** Takes over `options`, a file to pass bubblewrap its options in. */
  constructor(options: number) {
    this.#options = options;
    const gone = (): void => {
      this.close();
      this.#onStatus(KILLED);
    };
    this.#shell
      .on("error", gone)
      .on("exit", gone)
      .once("close", () => closeSync(options));
    this.#shell.stdin?.on("error", () => {}).write(`${WATCH}\n`);
    this.#reports?.on("error", () => {});
    this.#reports?.setEncoding("latin1").on("data", (text: string) => {
      this.#heard += text;
      if (/\d\n$/.test(this.#heard)) this.#onStatus(Number(this.#heard));
    });
    this.#reports?.unref();
  }

  run(line: string): Promise<number> {
    this.#heard = "";
    this.#shell.ref();
    this.#shell.stdin?.write(`${line}; echo $? >&3\n`);
    return new Promise((resolve) => {
      this.#onStatus = resolve;
      if (!this.#isOpen) resolve(KILLED);
    });
  }

  /** `options` reach bubblewrap on descriptor 4. Undefined if there is no room for them. */
  start(argv: string[], options: string[], streams: Streams): Started | undefined {
    if (!this.#isOpen) return undefined;
    const bytes = Buffer.from(`${options.join("\0")}\0`);
    const written = attempt(() => {
      ftruncateSync(this.#options);
      return writeSync(this.#options, bytes, 0, bytes.length, 0);
    });
    if (written !== bytes.length) return void this.rest();
    const [stdin, stdout, stderr, file] = [...streams, this.#options].map(pathOf);
    const line = `${argv.map(shellQuote).join(" ")} 2>${stderr} >${stdout} <${stdin} 4<${file}`;
    const exited = this.run(line).finally(() => closeStreams(streams));
    const began = exited.then(() => this.#heard.startsWith("\n"));
    return { pid: this.#shell.pid as number, began, exited, release: once(() => this.rest()) };
  }

  /** Ends the sandbox's process 1, or the shell and all its children if there is none. */
  endSandbox(): void {
    const pid = this.#shell.pid as number;
    const [init] = this.inits(processTable());
    if (!init) this.#isOpen = false;
    sendSignal(init ?? -pid, "SIGKILL");
  }

  /** The sandbox's process 1, if it has begun. */
  inits(table: ProcessRow[]): number[] {
    const children = table.filter(({ parent }) => parent === this.#shell.pid).map((child) => child.pid);
    return table.filter(({ parent }) => children.includes(parent)).map(({ pid }) => pid);
  }

  rest(): void {
    if (!this.#isOpen) return;
    this.#shell.unref();
    idle.add(this);
  }

  close(): void {
    this.#isOpen = false;
    idle.delete(this);
    this.#shell.ref();
    this.#reports?.destroy();
  }
}

/** Undefined where a shell cannot open our descriptors, as after a change of user. */
async function takeStarter(): Promise<Starter | undefined> {
  for (const starter of idle) if (idle.delete(starter)) return starter;
  // It will hold commands' variables.
  const file = areUsable ? memoryFile() : undefined;
  if (file === undefined) return undefined;
  closeAtExit();
  const starter = new Starter(file);
  if ((await starter.run(`test -r ${pathOf(file)}`)) === 0) return starter;
  areUsable = false;
  starter.close();
  return undefined;
}

/** The same launch by way of a kept shell, where that can be and is worth while. */
export function throughStarter(launcher: Launcher, features: BwrapFeatures): Launcher {
  const before = starts.get(features) ?? 0;
  starts.set(features, before + 1);
  if (before < DIRECT_STARTS) return launcher;
  // The shell's own environment stays empty, since some variables steer a shell. Bash adds SHLVL to it.
  const options = [
    "--unsetenv",
    "SHLVL",
    ...Object.entries(launcher.env).flatMap((variable) => ["--setenv", ...variable]),
  ];
  const argv = launcher.argv.toSpliced(launcher.argv.indexOf(features.program) + 1, 0, "--args", "4");
  // A shell would drop a NUL in silence, and among the options one would begin another.
  if ([...options, ...argv].some((word) => word.includes("\0"))) return launcher;
  let running: Starter | undefined;
  return {
    ...launcher,
    async start(streams) {
      const starter = await takeStarter();
      const started = starter?.start(argv, options, streams);
      running = started && starter;
      return started ?? startChild(launcher, streams);
    },
    roots: (table) => running?.inits(table),
    async endAll(pid, exited) {
      if (!running) await launcher.endAll(pid, exited);
      else if (!exited) running.endSandbox();
    },
  };
}
