import { shellQuote } from "../base/text.ts";

/** A program that runs the rest of its arguments. */
type Wrapper = {
  /** Flags that take a value. */
  valued?: string[];
  /** Flags whose value is the folder that the command runs in. */
  folder?: string[];
  /** Flags whose value is a command line, which it runs in place of a command. */
  script?: string[];
  /** Flags with which it runs nothing. */
  inert?: string[];
  /** How many arguments of its own come before the command. */
  operands?: number;
};

const PACKAGE = { valued: ["-p", "--package"] };
const NPX = { ...PACKAGE, script: ["-c", "--call"] };
const REPORTER = { valued: ["-r", "--reporter"] };

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    builtin: {},
    bunx: PACKAGE,
    busybox: {},
    c8: REPORTER,
    caffeinate: { valued: ["-t", "-w"] },
    command: { inert: ["-v", "-V"] },
    "cross-env": {},
    doas: { valued: ["-u"] },
    env: { valued: ["-u", "--unset"], folder: ["-C", "--chdir"], script: ["-S", "--split-string"] },
    exec: { valued: ["-a"] },
    flock: { valued: ["-w", "-E"], script: ["-c", "--command"], operands: 1 },
    ionice: { valued: ["-c", "-n"] },
    nice: { valued: ["-n"] },
    noglob: {},
    nohup: {},
    npx: NPX,
    nyc: REPORTER,
    setsid: {},
    stdbuf: { valued: ["-i", "-o", "-e"] },
    strace: { valued: ["-e", "-o", "-p", "-s"] },
    sudo: { valued: ["-u", "-g", "-p", "-C", "-h", "--user", "--group"], folder: ["-D", "--chdir"], inert: ["-l"] },
    time: { valued: ["-f", "-o"] },
    timeout: { valued: ["-k", "-s", "--kill-after", "--signal"], operands: 1 },
    watch: { valued: ["-n", "--interval"] },
    xargs: { valued: ["-a", "-d", "-E", "-I", "-L", "-n", "-P", "-s"] },
    "xvfb-run": { valued: ["-n", "-s"] },
    "bundle exec": {},
    "npm exec": NPX,
    "pdm run": {},
    "pipenv run": {},
    "pnpm dlx": PACKAGE,
    "pnpm exec": { script: ["-c", "--shell-mode"] },
    "poetry run": {},
    "uv run": { valued: ["--with", "--python", "--extra", "--group"], folder: ["--directory"] },
    "yarn dlx": PACKAGE,
    "yarn exec": {},
  }),
);

export const programName = (word: string): string => word.slice(word.lastIndexOf("/") + 1);

/** Which word starts the wrapped command, and which names its folder. With a `script`, no word is left to start one. */
export type Wrapped = { start: number; folderAt?: number; script?: string };

/** The command line of the flag at `at`: its value, attached or not, and the words after it. */
function scriptAt(words: readonly string[], at: number, flag: string): string {
  const attached = (words[at] as string).slice(flag.length).replace(/^=/, "");
  const [line = "", ...rest] = [...(attached ? [attached] : []), ...words.slice(at + 1)];
  return [line, ...rest.map(shellQuote)].join(" ");
}

/** Undefined for a program that is no wrapper. */
export function wrappedIn(words: readonly string[]): Wrapped | undefined {
  // A relative path is the project's own script, whatever it is called.
  const [first = ""] = words;
  const name = first.startsWith("/") ? programName(first) : first;
  const single = WRAPPERS.get(name);
  const wrapper = single ?? WRAPPERS.get(`${name} ${words[1]}`);
  if (!wrapper) return undefined;
  let start = single ? 1 : 2;
  let operands = wrapper.operands ?? 0;
  let folderAt: number | undefined;
  for (let word = words[start]; word !== undefined; word = words[start]) {
    if (wrapper.inert?.includes(word)) return undefined;
    const flag = wrapper.script?.find((each) => word.startsWith(each));
    if (flag) {
      // `env` reads the line as more of its own arguments.
      const script = `${name === "env" ? "env " : ""}${scriptAt(words, start, flag)}`;
      return { start: words.length, folderAt, script };
    }
    if (wrapper.folder?.includes(word)) folderAt = ++start;
    else if (wrapper.valued?.includes(word)) start++;
    else if (!/^(-|\w+=)/.test(word) && operands-- <= 0) break;
    start++;
  }
  return { start, folderAt };
}
