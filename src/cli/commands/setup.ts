import { Argument, type Command, InvalidArgumentError } from "commander";
import { CLIENT_NAMES, type ClientName } from "../../agents/clients/hooks/dialects.ts";
import type { SandboxName } from "../../sandbox/choose.ts";
import type { Reply } from "../../tools/toolset.ts";
import { type Cli, example } from "../cli.ts";
import { portNumber, sandboxOption } from "../options.ts";

type McpOptions = { workspace?: string; tools?: boolean };
type ViewOptions = { port?: number; host?: string; json?: boolean };

/** The programs that stand beside the command line, and write their own output. Each gives its exit status. */
export type Faces = {
  hook(client: ClientName): Promise<number>;
  mcp(options: McpOptions, signal: AbortSignal): Promise<number>;
  view(options: ViewOptions, signal: AbortSignal): Promise<number>;
};

const printed = (exitCode: number): Reply => ({ text: "", data: {}, exitCode, isPrinted: true });

function clientNames(given: string, earlier: ClientName[] = []): ClientName[] {
  const named = given.split(",").map((word) => CLIENT_NAMES.find((name) => name === word.trim()));
  if (named.includes(undefined)) throw new InvalidArgumentError(`Use ${CLIENT_NAMES.join(", ")}.`);
  return [...new Set([...earlier, ...(named as ClientName[])])];
}

export function addSetupCommands(program: Command, cli: Cli, faces: Faces): void {
  program.commandsGroup("Set-up:");
  cli
    .userCommand(program, "init")
    .description("install holdto's hooks and MCP server in this project, for your own agent sessions")
    .option("--client <names...>", `${CLIENT_NAMES.join(", ")}; all by default`, clientNames)
    .option("--remove", "take them out again")
    .addHelpText(...example("holdto init --client claude"))
    .action(
      cli.action(async ({ client = CLIENT_NAMES, remove = false }: { client?: ClientName[]; remove?: boolean }) =>
        (await import("../init.ts")).init(client, remove),
      ),
    );
  program
    .command("hook")
    .description("answer one hook call from a client, whose JSON is on stdin; `init` installs it")
    .addArgument(new Argument("<client>").choices(CLIENT_NAMES))
    .addHelpText(...example(`echo '{"hook_event_name": "Stop", "session_id": "1"}' | holdto hook claude`))
    .action(cli.action(async (client: ClientName) => printed(await faces.hook(client))));
  program
    .command("mcp")
    .description("serve the agent commands over MCP, on stdin and stdout; `init` registers it")
    .option("--workspace <folder>", "the project; by default the host's roots, or else this folder")
    .option("--tools", "inside a trial, serve the tools of its world instead")
    .addHelpText(...example("holdto mcp --workspace ~/shop"))
    .action(cli.action(async (options: McpOptions) => printed(await faces.mcp(options, cli.signal))));
  cli
    .userCommand(program, "view")
    .description("serve the dashboard and its HTTP API, and print its URL; whoever has that has your rights")
    .option("--port <n>", "any free one by default", portNumber)
    .option("--host <address>", "127.0.0.1 by default; any other sends the token over the network as it is")
    .addHelpText(...example("holdto view --port 4300"))
    .action(
      cli.action(async (_options: unknown, command: Command) =>
        printed(await faces.view(command.optsWithGlobals(), cli.signal)),
      ),
    );
  cli
    .userCommand(program, "doctor")
    .description("try what holdto needs on this machine, and say how to fix what is missing")
    .addHelpText(...example("holdto doctor"))
    .action(cli.action(async () => (await import("../doctor.ts")).doctor()));
  cli
    .userCommand(program, "demo")
    .description("watch a scripted agent be refused three times and then verified; needs no API key")
    .addOption(sandboxOption())
    .addHelpText(...example("holdto demo"))
    .action(cli.action(async (options: { sandbox?: SandboxName }) => (await import("../demo.ts")).demo(cli, options)));
}
