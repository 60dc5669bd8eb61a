// What `echo` and `printf` print.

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

/** Undefined for any other program, and for escapes and formats that are not followed here. */
export function echoed(program: string, words: string[]): string | undefined {
  return program === "echo" ? echo(words) : program === "printf" ? printf(words) : undefined;
}
