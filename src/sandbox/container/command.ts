// A command reaches its container on the first line of its input, so that no key is in an argument or in the engine's records.
import { userEnv } from "../../base/context.ts";
import { Fault } from "../../base/errors.ts";
import { shellQuote } from "../../base/text.ts";
import type { Command } from "../sandbox.ts";
import { withCounters } from "./counters.ts";

/** What the container runs. "$1" is a line break. */
export const READER = ["/usr/bin/env", "-i", "/bin/sh", "-c", 'IFS= read -r line && eval "$line"', "sh", "\n"];

const MARK = "HOLDTO_CONTAINER";

/** A variable of the reader's, by which the host can find a container's processes. */
export const markOf = (container: string): string => `${MARK}=${container}`;

export const markedReader = (container: string): string[] => READER.toSpliced(2, 0, markOf(container));

const quoted = (text: string): string => shellQuote(text).replaceAll("\n", `'"$1"'`);

/** When memory runs out the kernel is to end the command, and not the shell that waits for it. */
const FIRST_TO_GO = "{ echo 1000 >/proc/self/oom_score_adj; } 2>&-";

/**
 * The command as `READER` takes it. It greets with the id of the shell that waits for it. In a `container` of its own,
 * that shell reports a limit that was hit.
 */
export function forReader(command: Command, container?: string): Command {
  const { argv, cwd, env, stdin = "", mergeOutput } = command;
  const variables = Object.entries(env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
  const run = `(${FIRST_TO_GO}; exec ${argv.map(quoted).join(" ")})${mergeOutput ? " 2>&1" : ""}`;
  const line = [
    `cd ${quoted(cwd)} || exit`,
    `unset OLDPWD ${MARK}`,
    ...variables.map(([name, value]) => `export ${name}=${quoted(value)}`),
    "echo $$",
    container ? withCounters(run, container) : `${run}; exit`,
  ];
  // A shell would drop it, and run something else.
  if (line.some((part) => part.includes("\0"))) throw new Fault("A command cannot hold a NUL.");
  return { ...command, stdin: `${line.join("; ")}\n${stdin}` };
}

export const engineEnv = (): Record<string, string> => userEnv() as Record<string, string>;
