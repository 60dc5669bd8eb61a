import type { Command } from "commander";
import { InputError } from "../../base/errors.ts";
import { type Cli, example } from "../cli.ts";
import type { TriedAction } from "../rules.ts";

/** The flags in the order given, which Commander does not keep. */
function stepsOf(command: Command): TriedAction[] {
  const steps: TriedAction[] = [];
  for (const flag of ["command", "write", "delete", "tool", "stop"] as const) {
    command.on(`option:${flag}`, (value = "") => steps.push({ flag, value }));
  }
  for (const [detail, flag] of Object.entries({ content: "write", input: "tool" })) {
    command.on(`option:${detail}`, (value: string) => {
      const last = steps.at(-1);
      if (last?.flag !== flag) throw new InputError(`--${detail} belongs to a --${flag}. Put it straight after one.`);
      last.detail = value;
    });
  }
  return steps;
}

export function addRulesCommands(program: Command, cli: Cli): void {
  const rules = program
    .command("rules")
    .description("check or try this project's contexts and gates")
    .addHelpText(...example("holdto rules check"));
  rules
    .command("check")
    .description("load the rules, and report every problem with its place")
    .addHelpText(...example("holdto rules check"))
    .action(cli.action(async () => (await import("../rules.ts")).checkRules()));
  const trying = rules
    .command("try")
    .description("put steps to the rules, in order and with no agent; the scripts run, but the steps do not")
    .option("--command <line>", "a shell command")
    .option("--write <path>", "a write to a file")
    .option("--content <text>", "what the --write before it writes; by default the file as it is")
    .option("--delete <path>", "the removal of a file or folder")
    .option("--tool <name>", "a call of any other tool")
    .option("--input <json>", "the input of the --tool before it")
    .option("--stop", "a Stop, with all that has changed since the last commit")
    .option("--transcript <file>", "a client's transcript for scripts to read; by default, the steps so far")
    .addHelpText(
      ...example(
        'holdto rules try --command "git push --force"',
        'holdto rules try --write .env --content "KEY=1"',
        "holdto rules try --command ./eval --stop",
      ),
    );
  const steps = stepsOf(trying);
  trying.action(
    cli.action(async ({ transcript }: { transcript?: string }) =>
      (await import("../rules.ts")).tryRules(steps, transcript),
    ),
  );
}
