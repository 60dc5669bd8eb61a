import { expect, test } from "vitest";
import { withMcpServer } from "../../src/agents/clients/mcp-settings.ts";

test("a key that the user added to holdto's table, below a comment, does not pass to the table above", () => {
  const [before, after] = ['[mcp_servers.mine]\ncommand = "x"\n', "\n# The next one\n[other]\na = 1\n"];
  const ours = withMcpServer("codex", before, { command: "node", args: [] });
  expect(withMcpServer("codex", `${ours}# Off for now\nenabled = false\n${after}`)).toBe(before + after);
});
