import { expect, test } from "vitest";
import { toolCall } from "../../src/agents/clients/tools.ts";
import { effectsOf, eventsOf } from "../../src/rules/effects.ts";
import { scratchFolder, writeFiles } from "../support/project.js";

const OLD = "one\ntwo\nthree\ntwo\n";
const patch = (body) => ["apply_patch", { command: `*** Begin Patch\n${body}\n*** End Patch\n` }];

async function events(client, name, input) {
  const folder = scratchFolder();
  writeFiles(folder, { "src/a": OLD, "src/b": "bee\n" });
  const call = toolCall(client, name, input, `${folder}/src`);
  return JSON.parse(JSON.stringify(eventsOf(call, await effectsOf(call, folder))));
}

test.each([
  ["claude", "Write", { file_path: "new", content: "hi\n" }],
  ["codex", ...patch("*** Add File: new\n+hi")],
  ["gemini", "write_file", { file_path: "new", content: "hi\n" }],
])("%s creates a file", async (...call) => {
  expect(await events(...call)).toMatchObject([
    { kind: "PreToolUse" },
    { kind: "PreFileCreate", path: "src/new", newContent: "hi\n", resultKnown: true, newMarkers: [], citations: [] },
  ]);
});

test.each([
  ["claude", "Edit", { file_path: "a", old_string: "three", new_string: "$&" }],
  ["claude", "MultiEdit", { file_path: "a", edits: [{ old_string: "three", new_string: "$&" }] }],
  ["codex", ...patch("*** Update File: a\n@@ one\n two\n-three\n+$&")],
  ["gemini", "replace", { file_path: "a", old_string: "three", new_string: "$&" }],
])("%s edits a file with %s", async (...call) => {
  const update = { kind: "PreFileUpdate", path: "src/a", oldContent: OLD, newContent: "one\ntwo\n$&\ntwo\n" };
  expect((await events(...call)).slice(1)).toMatchObject([update]);
});

test.each([
  ["claude", "Edit", { file_path: "a", old_string: "two", new_string: "2" }],
  ["codex", ...patch("*** Update File: a\n@@\n-four\n+4")],
])("an edit of %s's that may not apply has an unknown result", async (...call) => {
  expect((await events(...call))[1]).toMatchObject({ kind: "PreFileUpdate", newContent: "", resultKnown: false });
});

test("one patch of Codex's may move, change and delete", async () => {
  const body = "*** Update File: a\n*** Move to: ../c\n@@\n-two\n+2\n*** End of File\n*** Delete File: b";
  expect((await events("codex", ...patch(body))).slice(1)).toMatchObject([
    { kind: "PreFileCreate", path: "c", newContent: "one\ntwo\nthree\n2\n" },
    { kind: "PreFileDelete", path: "src/a" },
    { kind: "PreFileDelete", path: "src/b", oldContent: "bee\n", oldContentKnown: true },
  ]);
});

test.each([
  ["claude", "Bash", { command: "rm b" }],
  ["codex", "Bash", { command: "rm b" }],
  ["gemini", "run_shell_command", { command: "rm b" }],
])("%s runs a command", async (...call) => {
  expect(await events(...call)).toMatchObject([
    { kind: "PreToolUse", tool: "Bash", input: { command: "rm b" } },
    { kind: "PreCommandInvoke", raw: "rm b", invocations: [{ bin: "rm", cwd: "src" }] },
    { kind: "PreFileDelete", path: "src/b" },
  ]);
});

test("Claude Code's Monitor runs a command too", async () => {
  expect((await events("claude", "Monitor", { command: "rm b" })).map(({ kind }) => kind)).toEqual([
    "PreToolUse",
    "PreCommandInvoke",
    "PreFileDelete",
  ]);
});

test.each([
  ["gemini", "mcp_probe_ping", "mcp__probe__ping"],
  ["gemini", "invoke_agent", "Agent"],
  ["codex", "spawn_agent", "Agent"],
])("%s's %s is %s", async (client, name, tool) => {
  expect(await events(client, name, {})).toMatchObject([{ kind: "PreToolUse", tool }]);
});
