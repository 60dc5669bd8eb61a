// A command whose sandbox stays for as long as anything runs in it.
import { awakeTimeout } from "../../base/clock.ts";
import { randomHex } from "../../base/hash.ts";
import { BoundedOutput } from "../output.ts";
import type { Command, Exit } from "../sandbox.ts";

/** `afterwards` is for process 1, when the command has ended. */
type Run = (command: Command, afterwards: string) => Promise<Exit>;

/** `exit` comes when the command ends, and `gone` when all that it left has too, or `closing` has ended that. */
export function runLingering(
  run: Run,
  command: Command,
  closing: AbortSignal,
): { exit: Promise<Exit>; gone: Promise<unknown> } {
  // Each stream ends with a NUL, the mark, and the status in three digits.
  const mark = randomHex();
  const endLength = mark.length + 4;
  const tell = `printf '\\000${mark}%03d' $status`;
  const afterwards = `status=$?; ${tell}; ${command.mergeOutput ? "" : `${tell} >&2;`}
    while kill -0 -1 2>&-; do /bin/sleep 1 || exit; done`;

  const streamOf = () => ({ output: new BoundedOutput(command.maxOutputBytes), held: Buffer.alloc(0), isOver: false });
  const streams = { stdout: streamOf(), stderr: { ...streamOf(), isOver: command.mergeOutput ?? false } };
  const startedMs = performance.now();
  const exitWith = (code: number | null, ended: Exit["ended"]): Exit => ({
    ...{ code, ended, seconds: (performance.now() - startedMs) / 1000, cut: streams.stdout.output.cutBytes > 0 },
    ...{ stdout: streams.stdout.output.toString(), stderr: streams.stderr.output.toString() },
  });

  const stop = new AbortController();
  const abort = (): void => stop.abort("aborted");
  const timer = awakeTimeout(command.timeoutSeconds * 1000, () => stop.abort("timed out"));
  if (command.signal?.aborted) abort();
  command.signal?.addEventListener("abort", abort);

  let gone!: Promise<Exit>;
  const exit = new Promise<Exit>((resolve, reject) => {
    const onOutput = (name: "stdout" | "stderr", chunk: Buffer): void => {
      const stream = streams[name];
      if (stream.isOver) return;
      const bytes = Buffer.concat([stream.held, chunk]);
      const [marked, lastNul] = [bytes.indexOf(`\0${mark}`), bytes.lastIndexOf(0)];
      const kept = marked >= 0 ? marked : lastNul >= 0 && bytes.length - lastNul < endLength ? lastNul : bytes.length;
      stream.held = bytes.subarray(kept);
      stream.output.add(bytes.subarray(0, kept));
      if (kept > 0) command.onOutput?.(name, bytes.subarray(0, kept));
      stream.isOver = marked >= 0 && stream.held.length >= endLength;
      if (streams.stdout.isOver && streams.stderr.isOver)
        resolve(exitWith(Number(stream.held.toString("latin1", endLength - 3, endLength)), "exited"));
    };
    const signal = AbortSignal.any([stop.signal, closing]);
    gone = run({ ...command, timeoutSeconds: Number.POSITIVE_INFINITY, signal, onOutput }, afterwards);
    gone.then(({ code, ended }) => resolve(exitWith(code, stop.signal.reason ?? ended)), reject);
  }).finally(() => {
    timer[Symbol.dispose]();
    command.signal?.removeEventListener("abort", abort);
  });
  return { exit, gone: gone.catch(() => {}) };
}
