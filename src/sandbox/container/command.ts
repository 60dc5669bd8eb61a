// A command reaches its container on the first line of its input, so that no key is in an argument or in the engine's records.
import { Fault } from "../../base/errors.ts";
import { shellQuote } from "../../base/text.ts";
import type { Command } from "../sandbox.ts";

/** What the container runs. "$1" is a line break. */
export const READER = ["/usr/bin/env", "-i", "/bin/sh", "-c", 'IFS= read -r line && eval "$line"', "sh", "\n"];

const quoted = (text: string): string => shellQuote(text).replaceAll("\n", `'"$1"'`);

/** The command as `READER` takes it. It greets with the id of the shell that waits for it. */
export function forReader(command: Command): Command {
  const { argv, cwd, env, stdin = "", mergeOutput } = command;
  const variables = Object.entries(env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
  const line = [
    `cd ${quoted(cwd)} || exit`,
    "unset OLDPWD",
    ...variables.map(([name, value]) => `export ${name}=${quoted(value)}`),
    "echo $$",
    `(exec ${argv.map(quoted).join(" ")})${mergeOutput ? " 2>&1" : ""}`,
    "exit",
  ];
  // A shell would drop it, and run something else.
  if (line.some((part) => part.includes("\0"))) throw new Fault("A command cannot hold a NUL.");
  return { ...command, stdin: `${line.join("; ")}\n${stdin}` };
}

export const engineEnv = (): Record<string, string> => process.env as Record<string, string>;
