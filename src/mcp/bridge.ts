// `holdto mcp --tools`: inside a trial, the toolset behind the socket, as it is. The referee checks every call.
import { Server, type Tool } from "@modelcontextprotocol/server";
import { TOOL_SERVER } from "../agents/clients/client.ts";
import { messageOf } from "../base/errors.ts";
import { packageVersion } from "../base/paths.ts";
import { callTool, LIST_TOOLS } from "../tools/socket.ts";
import type { ToolDefinition } from "../tools/toolset.ts";

export function bridge(socket: string): Server {
  const server = new Server({ name: TOOL_SERVER, version: packageVersion() }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", async () => {
    const definitions = (await callTool(socket, LIST_TOOLS, {})).data as ToolDefinition[];
    return {
      tools: definitions.map(({ parameters, ...tool }) => ({
        ...tool,
        inputSchema: parameters as Tool["inputSchema"],
      })),
    };
  });
  server.setRequestHandler("tools/call", async ({ params }) => {
    const { text, exitCode } = await callTool(socket, params.name, params.arguments ?? {}).catch((error) => ({
      text: messageOf(error),
      exitCode: 5,
    }));
    return { content: [{ type: "text", text }], isError: exitCode !== 0 };
  });
  return server;
}
