import { excerpt, oneLine } from "../../../base/text.ts";
import type { Check } from "../../../contract/contract.ts";
import { needsBrowser, needsServer } from "../../../contract/proofs.ts";
import type { Exit } from "../../../sandbox/sandbox.ts";
import { type CheckContext, DEFAULT_TIMEOUT_SECONDS, endingOf, runLine } from "../../context.ts";
import { runProbe, type Served } from "../serving.ts";

const BAD_OPTION = "--no-such-option";
const PROGRAM_SECONDS = 60;
const STACK_TRACE = /^\s+at .*:\d+:\d+\)?$|^Traceback \(most recent|^goroutine \d+ \[|panicked at/m;
const HAS_PROJECT = `
git ls-files | grep -q . || { echo "The folder is empty."; exit 1; }
test ! -f package.json || NODE_OPTIONS= "$1" -e 'require("./package.json")'`;

function served(exit: Exit, reason: string, met: boolean): Served {
  return { met, reason, output: excerpt(exit.stdout + exit.stderr, 4000), code: Number(!met) };
}

/** The contract's own install and build have passed by now, or no check would be running. */
async function builds({ program, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: Check<"builtin">, context: CheckContext) {
  await using shell = await context.open();
  const project = await runLine(shell, HAS_PROJECT, { args: [shell.node], timeoutSeconds });
  if (project.code !== 0) return served(project, "there is no project, or its package.json is not valid", false);
  const exit = program === undefined ? project : await runLine(shell, program, { timeoutSeconds });
  return served(
    exit,
    exit.code === 0 ? "it builds" : `\`${program}\` ${endingOf(exit, timeoutSeconds)}`,
    exit.code === 0,
  );
}

async function usage({ builtin, program, timeoutSeconds = PROGRAM_SECONDS }: Check<"builtin">, context: CheckContext) {
  await using shell = await context.open();
  const run = (option: string) => runLine(shell, `${program} ${option}`, { timeoutSeconds, mergeOutput: false });
  const help = await run("--help");
  const exit = builtin === "shows_help" ? help : await run(BAD_OPTION);
  const line = `\`${program} ${builtin === "shows_help" ? "--help" : BAD_OPTION}\``;
  const ending = `${line} ${endingOf(exit, timeoutSeconds)}`;
  const faults: [boolean, string][] =
    builtin === "shows_help"
      ? [
          [exit.code !== 0, ending],
          [!/usage|options|commands|flags/i.test(exit.stdout + exit.stderr), `${line} prints no usage or options`],
        ]
      : [
          [!exit.code || exit.code > 125, `${ending}, and should refuse the option`],
          [exit.stderr.trim() === "", `${line} gives no message on stderr`],
          [STACK_TRACE.test(exit.stderr), `${line} prints a stack trace`],
          [help.code !== 0 && help.stderr === exit.stderr, `it fails alike for --help: ${oneLine(exit.stderr, 200)}`],
        ];
  const [, fault] = faults.find(([applies]) => applies) ?? [];
  return served(exit, fault ?? ending, fault === undefined);
}

export function prove(check: Check<"builtin">, context: CheckContext): Promise<Served> {
  const { builtin: task, serve = "", paths = [], timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = check;
  if (needsServer(task)) return runProbe(context, { serve, timeoutSeconds }, { task, paths }, needsBrowser(task));
  return task === "builds" ? builds(check, context) : usage(check, context);
}
