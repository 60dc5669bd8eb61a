/** A program that runs the rest of its arguments. */
type Wrapper = {
  /** Flags that take a value. */
  valued?: string[];
  /** Flags whose value is the folder that the command runs in. */
  folder?: string[];
  /** Flags with which it runs nothing. */
  inert?: string[];
  /** How many arguments of its own come before the command. */
  operands?: number;
};

const PACKAGE = { valued: ["-p", "--package"] };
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
    env: { valued: ["-u", "--unset"], folder: ["-C", "--chdir"] },
    exec: { valued: ["-a"] },
    flock: { valued: ["-w", "-E"], operands: 1 },
    ionice: { valued: ["-c", "-n"] },
    nice: { valued: ["-n"] },
    nohup: {},
    npx: PACKAGE,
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
    "npm exec": PACKAGE,
    "pdm run": {},
    "pipenv run": {},
    "pnpm dlx": PACKAGE,
    "pnpm exec": {},
    "poetry run": {},
    "uv run": { valued: ["--with", "--python", "--extra", "--group"], folder: ["--directory"] },
    "yarn dlx": PACKAGE,
    "yarn exec": {},
  }),
);

export const programName = (word: string): string => word.slice(word.lastIndexOf("/") + 1);

/** Where the wrapped command starts in `words`, and which word names its folder. Undefined for any other program. */
export function wrappedIn(words: readonly string[]): { start: number; folderAt?: number } | undefined {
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
    if (wrapper.folder?.includes(word)) folderAt = ++start;
    else if (wrapper.valued?.includes(word)) start++;
    else if (!/^(-|\w+=)/.test(word) && operands-- <= 0) break;
    start++;
  }
  return { start, folderAt };
}
