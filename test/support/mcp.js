import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { HOLDTO } from "./project.js";

/** The official client, on `holdto mcp` in project `p`. */
export async function connect(p, { args = [], cwd = p.dir, roots, ...options } = {}) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: roots ? { roots: {} } : {}, ...options });
  if (roots) client.setRequestHandler("roots/list", async () => ({ roots }));
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [HOLDTO, "mcp", ...args], cwd, env: p.env }),
  );
  onTestFinished(() => client.close());
  const raw = (name, input = {}, more) => client.callTool({ name: `holdto_${name}`, arguments: input }, more);
  return {
    client,
    /** The call must succeed. */
    async call(...given) {
      const { isError, content, structuredContent } = await raw(...given);
      expect(isError, content[0].text).toBeFalsy();
      return structuredContent;
    },
    /** The call must be refused. Gives the reason. */
    async refusal(...given) {
      const { isError, content } = await raw(...given);
      expect(isError, content[0].text).toBe(true);
      return content[0].text;
    },
  };
}
