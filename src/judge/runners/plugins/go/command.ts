// The command line of `go test`, read as Go reads it.

export type GoCommand = {
  /** What comes before "test", and a `-C`, which must be the first flag. */
  lead: string[];
  /** Go's own flags, each as one word. */
  flags: string[];
  packages: string[];
  /** What goes to the test binary as it is. */
  rest: string[];
  /** A flag's last value, from GOFLAGS if need be. A switch that is on is "true". */
  value(name: string): string | undefined;
};

const SWITCHES =
  /^(a|n|x|v|c|i|h|help|race|msan|asan|cover|work|trimpath|linkshared|modcacherw|buildvcs|json|benchmem|failfast|fullpath|short|artifacts)$/;
const WITH_VALUE =
  /^(C|p|o|exec|vet|tags|mod|modfile|overlay|pgo|pkgdir|toolexec|buildmode|compiler|installsuffix|(asm|gc|gccgo|ld)flags|cover(mode|pkg|profile)|bench(time)?|(block|cpu|mem|mutex)profile(rate|fraction)?|count|cpu|fuzz(time|minimizetime)?|list|outputdir|parallel|run|skip|shuffle|timeout|trace)$/;

const nameOf = (word: string): string | undefined => /^--?(?:test\.)?([^=]+)/.exec(word)?.[1];

function valueIn(flags: string[], name: string): string | undefined {
  const flag = flags.findLast((word) => nameOf(word) === name);
  return flag && (flag.includes("=") ? flag.slice(flag.indexOf("=") + 1) : "true");
}

/** Undefined when the subcommand is not `test`. */
export function readCommand(args: string[]): GoCommand | undefined {
  const at = args.indexOf("test");
  if (at < 0 || !/^(|--?C[ =].*)$/.test(args.slice(0, at).join(" "))) return undefined;
  const [lead, words] = [args.slice(0, at), args.slice(at + 1)];
  const [flags, packages, rest]: [string[], string[], string[]] = [[], [], []];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const name = nameOf(word);
    if (name === "args" || word === "--") rest.push(word, ...words.splice(0));
    // After a flag that Go does not know, no word is a package.
    else if (name === undefined) (rest.length > 0 ? rest : packages).push(word);
    else if (SWITCHES.test(name)) flags.push(word);
    else if (!WITH_VALUE.test(name)) rest.push(word);
    else (name === "C" ? lead : flags).push(word.includes("=") ? word : `${word}=${words.shift() ?? ""}`);
  }
  const all = [
    ...(process.env.GOFLAGS?.split(/\s+/) ?? []),
    ...flags,
    ...rest.filter((word) => /^--?test\./.test(word)),
  ];
  return { lead, flags, packages, rest, value: (name) => valueIn(all, name) };
}

/** The alternatives of a `-run` or `-skip` pattern, each with a part for every level of subtests. */
function alternativesOf(pattern: string): string[][] {
  const alternatives: string[][] = [[""]];
  let depth = 0;
  for (const piece of pattern.match(/\\.|\[[^\]]*\]|./g) ?? []) {
    const parts = alternatives.at(-1) as string[];
    depth += Number(piece === "(") - Number(piece === ")");
    if (depth === 0 && piece === "|") alternatives.push([""]);
    else if (depth === 0 && piece === "/") parts.push("");
    else parts[parts.length - 1] += piece;
  }
  return alternatives;
}

/** Undefined for a pattern that JavaScript does not read as Go does. */
function matches(pattern: string, name: string): boolean | undefined {
  const source = pattern.replace(/^\(\?i\)/, "");
  if (/\[\[:|\\[pPQAz]/.test(source)) return undefined;
  try {
    return new RegExp(source, source === pattern ? "" : "i").test(name);
  } catch {
    return undefined;
  }
}

/** Whether the command is sure to run a top-level test. */
export function selects({ value }: GoCommand, name: string): boolean {
  const skip = value("skip");
  const skips = skip ? alternativesOf(skip).filter((parts) => parts.length === 1) : [];
  if (skips.some(([top = ""]) => matches(top, name) !== false)) return false;
  return alternativesOf(value("run") ?? "").some(([top = ""]) => matches(top, name));
}

/** A `-run` pattern for these top-level tests alone, which keeps the command's choice of subtests. */
export function patternFor({ value }: GoCommand, names: string[]): string {
  const narrowed = alternativesOf(value("run") ?? "").flatMap(([top = "", ...inner]) => {
    const chosen = names.filter((name) => matches(top, name));
    return chosen.length > 0 ? [[`^(${chosen.join("|")})$`, ...inner].join("/")] : [];
  });
  return narrowed.join("|");
}
