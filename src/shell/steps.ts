// What a command line does, one program at a time.

import { echoed } from "./echo.ts";
import { isShell, operandIndex, scriptIndex } from "./shells.ts";
import { type Arg, changeFolder, changesFolder, newShell, pathOf, type ShellState, subshell } from "./state.ts";
import { programName, type Wrapped, wrappedIn } from "./wrappers.ts";

/** A text that is not `known` has parts left as they were written. */
export type Input = Pick<Arg, "text" | "known"> | { file: Arg } | { pipe: ShellStep };

/** A file opened for writing. `fromStdout` is true when it gets what the program prints. */
export type Output = { file: Arg; append: boolean; fromStdout: boolean };

export type ShellStep = {
  /** Empty for a redirection with no program. */
  args: Arg[];
  /** Absolute. Undefined: it cannot be told. */
  cwd: string | undefined;
  /** Variables set for this program alone. */
  env: Record<string, string>;
  stdin: Input | undefined;
  outputs: Output[];
};

export type Reading = {
  steps: ShellStep[];
  /** Something on the line takes its input from a file. */
  readsFile?: boolean;
  /** Reads a script that a program on the line is given. */
  readScript(script: string, shell: ShellState, depth: number): void;
};

/** Ends the reading of a line. The message says why the rest was left unread. */
export class LimitExceeded extends Error {}

const MAX_STEPS = 2000;
const MAX_DEPTH = 32;

/** The script of `sh -c SCRIPT`, or of a shell that is given one on its input. */
function scriptOf({ args, stdin }: ShellStep): string | undefined {
  const words = args.map(({ text }) => text);
  if (scriptIndex(words) > 0) return words[scriptIndex(words)];
  if (!stdin || (operandIndex(words) > 0 && !words.includes("-s"))) return undefined;
  if ("text" in stdin) return stdin.text;
  if (!("pipe" in stdin)) return undefined;
  const [program = "", ...printed] = stdin.pipe.args.map(({ text }) => text);
  const source = programName(program);
  const given = stdin.pipe.stdin;
  if (source === "cat" && printed.every((word) => word === "-") && given && "text" in given) return given.text;
  // Where the exact text cannot be told, each argument may be a command.
  return source === "echo" || source === "printf" ? (echoed(source, printed) ?? printed.join("\n")) : undefined;
}

/** The commands of `find -exec`. */
function commandsOfFind(args: Arg[]): Arg[][] {
  const commands: Arg[][] = [];
  let current: Arg[] | undefined;
  for (const arg of args) {
    if (current && (arg.text === ";" || arg.text === "+")) current = undefined;
    else if (current) current.push({ ...arg, known: arg.known && !arg.text.includes("{}") });
    else if (/^-(exec|ok)(dir)?$/.test(arg.text)) {
      current = [];
      commands.push(current);
    }
  }
  return commands;
}

function wrappedStep(step: ShellStep, wrapped: Wrapped): ShellStep {
  const words = step.args.map(({ text }) => text);
  const settings = words.slice(1, wrapped.start).flatMap((word) => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    return name ? [[name, value]] : [];
  });
  const { start, program, folder, elsewhere } = wrapped;
  const cwd = folder ? pathOf({ text: folder.text, known: step.args[folder.at]?.known ?? false }, step.cwd) : step.cwd;
  const inner = {
    ...step,
    args: step.args.slice(start).map((arg, at) => (at === 0 && program ? { ...arg, text: program } : arg)),
    cwd: elsewhere ? undefined : cwd,
    env: { ...step.env, ...Object.fromEntries(settings) },
  };
  if (programName(words[0] ?? "") !== "xargs") return inner;
  const flagAt = words.slice(0, start).findIndex((word) => word.startsWith("-I"));
  const mark = flagAt < 0 ? undefined : words[flagAt]?.slice(2) || words[flagAt + 1];
  const args = inner.args.map((arg) => (mark && arg.text.includes(mark) ? { ...arg, known: false } : arg));
  return { ...inner, args, stdin: undefined };
}

/** Records `step`, and then whatever it runs in its turn. */
export function takeStep(reading: Reading, step: ShellStep, shell: ShellState, depth: number): void {
  if (reading.steps.length >= MAX_STEPS) throw new LimitExceeded(`it runs more than ${MAX_STEPS} commands`);
  if (depth > MAX_DEPTH) throw new LimitExceeded(`its commands are nested more than ${MAX_DEPTH} deep`);

  const [program = "", ...words] = step.args.map(({ text }) => text);
  const wrapped = wrappedIn([program, ...words]);
  const within = wrapped && wrappedStep(step, wrapped);
  const inner = within?.args.length ? within : undefined;
  // The files get what the innermost program prints.
  reading.steps.push(inner ? { ...step, outputs: [] } : step);
  const name = programName(program);
  if (inner) {
    const sameShell = name === "builtin" || name === "command";
    takeStep(reading, inner, sameShell ? shell : newShell(inner.cwd), depth + 1);
  } else if (wrapped?.script) reading.readScript(wrapped.script, newShell(within?.cwd), depth + 1);
  else if (changesFolder(program)) changeFolder(step.args, shell);
  else if (program === "eval") reading.readScript(words.join(" "), shell, depth + 1);
  else if (program === "trap" && words.length > 1 && /^[^-]/.test(words[0] ?? ""))
    reading.readScript(words[0] ?? "", subshell(shell), depth + 1);
  else if (isShell(name)) {
    const script = scriptOf(step);
    if (script !== undefined) reading.readScript(script, newShell(step.cwd), depth + 1);
  } else if (name === "find") {
    for (const args of commandsOfFind(step.args)) {
      takeStep(reading, { ...step, args, stdin: undefined, outputs: [] }, newShell(step.cwd), depth + 1);
    }
  } else if (["read", "unset", "mapfile", "getopts"].includes(program) || words[0] === "-v") {
    for (const word of words) shell.variables.delete(word);
  }
}
