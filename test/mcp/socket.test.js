import { expect, test } from "vitest";
import * as z from "zod";
import { socketFolder } from "../../src/base/folders.ts";
import { callTool, serveToolset } from "../../src/tools/socket.ts";
import { tool } from "../../src/tools/toolset.ts";

test("the agent's socket refuses a call that is too large or too deep, and goes on", async () => {
  using folder = socketFolder();
  const path = `${folder.path}/socket`;
  const say = tool("say", "Says.", z.object({ text: z.string() }), async ({ text }) => ({ text, exitCode: 0 }));
  await using _server = await serveToolset([say], path);
  const deep = JSON.parse("[".repeat(100_000) + "]".repeat(100_000));
  const replies = [];
  for (const text of ["x".repeat(2 ** 20), deep, "hi"]) replies.push(await callTool(path, "say", { text }));
  expect(replies).toMatchObject([
    { exitCode: 2, text: expect.stringContaining("larger than 1 MB") },
    { exitCode: 2, text: expect.stringContaining("nested more than 100 deep") },
    { exitCode: 0, text: "hi" },
  ]);
});
