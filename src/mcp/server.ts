// `holdto mcp`. Stdout is the protocol's alone.
import { parseArgs } from "node:util";
import { type CallToolResult, McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import { Cleanup } from "../base/concurrency.ts";
import { messageOf } from "../base/errors.ts";
import { packageVersion } from "../base/paths.ts";
import { isRecord, plain } from "../base/text.ts";
import { openReferee } from "../runs/referee.ts";
import { SOCKET_VARIABLE } from "../tools/variables.ts";
import { bridge } from "./bridge.ts";
import { projectFolder } from "./project-folder.ts";
import { type McpTool, TOOLS } from "./tools.ts";

const HELP = `Usage: holdto mcp [--workspace FOLDER | --tools]

Serves the agent's verbs over MCP, on stdin and stdout. \`holdto init\` registers it.
Inside a trial, --tools serves the tools of its world instead.

Example:
  holdto mcp --workspace ~/shop
`;
const INSTRUCTIONS =
  "holdto holds you to a goal, and only its judge can say that the goal is met. Create a run and freeze it before you change anything. Then repeat: holdto_next, do the work, holdto_score_attempt. Where a message names a command such as `holdto score`, use the tool of that name.";
/** Hosts give up on a call that stays silent. */
const HEARTBEAT_MS = 5000;

function progressOf({ mcpReq }: ServerContext): Disposable & { say(text: string): void } {
  const progressToken = mcpReq._meta?.progressToken;
  let [progress, message] = [0, "Working"];
  const say = (text: string): void => {
    message = text;
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const timer = setInterval(() => say(message), HEARTBEAT_MS);
  return { say, [Symbol.dispose]: () => clearInterval(timer) };
}

const failure = (text: string): CallToolResult => ({ content: [{ type: "text", text: plain(text) }], isError: true });

function build(workspace: string | undefined): McpServer {
  const socket = process.env[SOCKET_VARIABLE] || undefined;
  const server = new McpServer({ name: "holdto", version: packageVersion() }, { instructions: INSTRUCTIONS });

  async function answer(tool: McpTool, input: unknown, context: ServerContext): Promise<CallToolResult> {
    await using cleanup = new Cleanup();
    const progress = cleanup.use(progressOf(context));
    const { text, data } = await tool.act(input, {
      socket,
      folder: (named) => projectFolder(server, workspace, named),
      async referee() {
        const { signal } = context.mcpReq;
        return cleanup.use(
          await openReferee({ signal, tell: (news) => news.type === "doing" && progress.say(news.text) }),
        );
      },
    });
    if (isRecord(data) && "error" in data) return failure(text);
    // The eval-writer's `score` has no verdict to give.
    const shaped = tool.output.safeParse(data);
    if (!shaped.success) return failure(text);
    // Some hosts show the model only the structured part.
    return { content: [{ type: "text", text }], structuredContent: { ...shaped.data, message: text } };
  }

  for (const tool of TOOLS.filter(({ begins }) => !(begins && socket))) {
    const { name, description, input: inputSchema, annotations } = tool;
    const outputSchema = tool.output.extend({ message: z.string().describe("The same in words, with what failed") });
    server.registerTool(name, { description, inputSchema, outputSchema, annotations }, (input, context) =>
      answer(tool, input, context).catch((error: unknown) => failure(messageOf(error))),
    );
  }
  return server;
}

/** Returns at once. The process lives until its host closes stdin. */
export function mcp(args: string[]): number {
  try {
    const options = {
      workspace: { type: "string" },
      help: { type: "boolean", short: "h" },
      tools: { type: "boolean" },
      json: { type: "boolean" },
    } as const;
    const { workspace, help, tools } = parseArgs({ args, options }).values;
    const socket = process.env[SOCKET_VARIABLE] ?? "";
    if (help) process.stdout.write(HELP);
    else if (tools && !socket) throw new Error("--tools is for an agent in a trial.");
    else serveStdio(() => (tools ? bridge(socket) : build(workspace)));
    return 0;
  } catch (error) {
    process.stderr.write(`holdto: ${messageOf(error)}\n${HELP}`);
    return 2;
  }
}
