// How a shell reads its own arguments. `words` begin with the program.
import { basename } from "node:path";

const SHELLS = ["sh", "bash", "dash", "zsh", "ksh", "mksh", "ash", "fish", "su"];

export const isShell = (program: string): boolean => SHELLS.includes(basename(program));

/** The index of the first word after `from` that is neither an option nor an option's value, or -1. */
export function operandIndex(words: string[], from = 0): number {
  return words.findIndex((word, at) => at > from && !/^[-+]/.test(word) && !/^[-+]\w*[oO]$/.test(words[at - 1] ?? ""));
}

/** The index of the script, if these are a shell's words with `-c`. Otherwise -1. */
export function scriptIndex(words: string[]): number {
  const [program = ""] = words;
  const flag = words.findIndex((word) => /^-[a-zA-Z]+$/.test(word) && word.includes("c"));
  // After a file's name the flag is that file's own, but `su` has its user first.
  const isOwn = flag > 0 && (flag < operandIndex(words) || basename(program) === "su");
  return isShell(program) && isOwn ? operandIndex(words, flag) : -1;
}
