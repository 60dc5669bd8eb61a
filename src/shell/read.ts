import { literal, newShell, type Reading, takeStep } from "./steps.ts";

export type CommandLine = Pick<Reading, "steps" | "gap" | "readsFile">;

const RESERVED = "if then else elif fi for select in do done while until case esac function time coproc".split(" ");

/** Reads one command of plain words without loading the parser. Undefined for any other line. */
export function readPlainLine(line: string, cwd: string): CommandLine | undefined {
  if (line.length > 1000 || !/^[\w ./:,+@%=-]*$/.test(line)) return undefined;
  const words = line.split(" ").filter(Boolean);
  const [program] = words;
  if (!program || program.includes("=") || RESERVED.includes(program)) return undefined;
  let needsParser = false;
  const reading: Reading = {
    steps: [],
    readScript() {
      needsParser = true;
    },
  };
  takeStep(reading, { args: words.map(literal), cwd, env: {}, stdin: undefined, outputs: [] }, newShell(cwd), 0);
  return needsParser ? undefined : { steps: reading.steps, gap: reading.gap };
}

/** Every program that `line` may run, when started in `cwd`. A wrapper and the program in it are both listed. */
export async function readCommandLine(line: string, cwd: string): Promise<CommandLine> {
  return readPlainLine(line, cwd) ?? (await import("./trace.ts")).trace(line, newShell(cwd));
}
