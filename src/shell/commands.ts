import { forEachChild, parse, type SyntaxNode } from "unbash";

export type SimpleCommand = {
  /** The program and its arguments, unquoted and not expanded, with wrappers such as `env` and `npx` taken off. */
  words: string[];
  /** Files redirected to its input. */
  reads: string[];
  /** Its output is piped, captured or written to a file, so something else looks at what it prints. */
  captured: boolean;
};

/** Programs that run the rest of their arguments, each with the flags that take a value. */
const WRAPPERS = new Map<string, string[]>([
  ...["exec", "command", "time", "nohup", "cross-env", "bunx", "xvfb-run"].map((name): [string, string[]] => [
    name,
    [],
  ]),
  ["env", ["-u"]],
  ["nice", ["-n"]],
  ["timeout", ["-k", "-s"]],
  ["npx", ["-p", "--package"]],
  ["c8", ["-r", "--reporter"]],
  ["nyc", ["-r", "--reporter"]],
  ...["npm exec", "pnpm exec", "yarn exec", "uv run", "poetry run", "pipenv run", "pdm run"].map(
    (name): [string, string[]] => [name, []],
  ),
]);

function unwrap(words: string[]): string[] {
  const length = WRAPPERS.has(words[0] ?? "") ? 1 : 2;
  const valued = WRAPPERS.get(words.slice(0, length).join(" "));
  if (!valued) return words;
  let at = length;
  for (let word = words[at]; word !== undefined && /^(-|\w+=|[\d.]+[smh]?$)/.test(word); word = words[at]) {
    at += valued.includes(word) ? 2 : 1;
  }
  return unwrap(words.slice(at));
}

/** Every simple command in a shell script, in the order written. Text that does not parse gives those that do. */
export function commandsIn(script: string): SimpleCommand[] {
  const found: SimpleCommand[] = [];
  const visit = (node: SyntaxNode, captured: boolean): void => {
    if (node.type === "Command" && node.name) {
      const redirects = node.redirects.filter((redirect) => redirect.type === "Redirect");
      const toFile = redirects.some(
        ({ operator, descriptor, target }) => operator === ">" && !descriptor && target?.value !== "/dev/null",
      );
      found.push({
        words: unwrap([node.name.value, ...node.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))]),
        reads: redirects.flatMap(({ operator, target }) => (operator === "<" && target ? [target.value] : [])),
        captured: captured || toFile,
      });
    }
    const substitutes = node.type === "CommandExpansion" || node.type === "ProcessSubstitution";
    forEachChild(node, (child) => {
      const piped = node.type === "Pipeline" && child !== node.commands.at(-1);
      visit(child, captured || substitutes || piped);
    });
  };
  visit(parse(script), false);
  return found;
}
