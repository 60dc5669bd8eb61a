import type { Command } from "commander";
import { InputError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { example } from "./cli.ts";

/** The commands that `words` begin with, from `parent` down to the innermost. */
function commandsIn(parent: Command, [word, ...rest]: string[]): Command[] {
  const child = parent.commands.find((command) => command.name() === word);
  return child ? [parent, ...commandsIn(child, rest)] : [parent];
}

/** Points to the help of the command that `argv` gets as far as naming. */
export function seeHelp(program: Command, argv: string[]): string {
  const words = argv.filter((word) => word !== "--json");
  const names = commandsIn(program, words).map((command) => command.name());
  return `See \`${names.join(" ")} --help\`.`;
}

/** Commander's own goes only one level down, and answers a wrong name with the whole list. */
export function addHelpCommand(program: Command): void {
  program
    .helpCommand(false)
    .command("help [command...]")
    .description("show a command's flags, with an example")
    .addHelpText(...example("holdto help pack new"))
    .action((words: string[]) => {
      const commands = commandsIn(program, words);
      if (commands.length <= words.length)
        throw new InputError(`unknown command '${oneLine(words.join(" "), 80)}'\n${seeHelp(program, words)}`);
      commands.at(-1)?.outputHelp();
    });
}
