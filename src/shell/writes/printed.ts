// What a step prints, for the few programs whose arguments settle that.
import { pathOf, type Step } from "../steps.ts";
import { programName } from "../wrappers.ts";
import { concatenated, type Draft, type Text } from "./draft.ts";
import { pathsOf } from "./operands.ts";

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\" };
const MAX_PRINTED_LENGTH = 2 ** 24;

function unescaped(text: string): string | undefined {
  const simple = !text.replace(/\\[ntr\\]/g, "").includes("\\");
  return simple ? text.replace(/\\(.)/g, (_whole, letter: string) => ESCAPES[letter] ?? "") : undefined;
}

/** As bash's own `echo`. */
function echo(words: string[]): string | undefined {
  const firstWord = words.findIndex((word) => !/^-[neE]+$/.test(word));
  const flags = words.slice(0, firstWord < 0 ? undefined : firstWord);
  const letters = flags.join("");
  const line = words.slice(flags.length).join(" ") + (letters.includes("n") ? "" : "\n");
  return letters.lastIndexOf("e") > letters.lastIndexOf("E") ? unescaped(line) : line;
}

function printf([written = "", ...values]: string[]): string | undefined {
  const format = unescaped(written);
  if (format === undefined || written.startsWith("-") || format.replace(/%[s%]/g, "").includes("%")) return undefined;
  let [text, used] = ["", 0];
  do {
    text += format.replace(/%[s%]/g, (field) => (field === "%%" ? "%" : (values[used++] ?? "")));
    if (text.length > MAX_PRINTED_LENGTH) return undefined;
  } while (used > 0 && used < values.length);
  return text;
}

export function fileText(path: string | undefined, draft: Draft): Text | undefined {
  if (path === "/dev/null") return () => "";
  return path !== undefined && draft.isFile(path) ? draft.text(path) : undefined;
}

export function inputOf({ stdin, cwd }: Step, draft: Draft): Text | undefined {
  if (!stdin) return undefined;
  if ("text" in stdin) return () => stdin.text;
  if ("file" in stdin) return fileText(pathOf(stdin.file, cwd), draft);
  return stdin.pipe.outputs.some(({ fromStdout }) => fromStdout) ? () => "" : printedBy(stdin.pipe, draft);
}

export function printedBy(step: Step, draft: Draft): Text | undefined {
  const [program, ...args] = step.args;
  const name = programName(program?.text ?? ":");
  const words = args.map(({ text }) => text);
  if (name === ":" || name === "true") return () => "";
  if (name === "tee" || (name === "cat" && args.length === 0)) return inputOf(step, draft);
  if (!args.every(({ known }) => known)) return undefined;
  if (name === "cat" && step.cwd) return concatenated(pathsOf(args, step.cwd).map((path) => fileText(path, draft)));
  if (args.some(({ glob }) => glob)) return undefined;
  const text = name === "echo" ? echo(words) : name === "printf" ? printf(words) : undefined;
  return text === undefined ? undefined : () => text;
}
