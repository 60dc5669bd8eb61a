#!/usr/bin/env node
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const RUN = /evals\/runs\/[\w.-]+\.json/g;
process.chdir(process.env.SR_WORKSPACE);

function refuse(reason) {
  console.log(reason);
  process.exit(1);
}

function filesIn(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    return entry.isDirectory() ? filesIn(join(folder, entry.name)) : entry.isFile() ? join(folder, entry.name) : [];
  });
}

/** What the session's `eval` commands printed. */
function evalOutput() {
  const query = ["trajectory", "normalize", "--whole-session", "--ran-only", "--events", "PreCommandInvoke"];
  const { status, stdout, stderr } = spawnSync("sr-session", query, { encoding: "utf8", maxBuffer: 2 ** 29 });
  if (status !== 0) refuse(`The session's history cannot be read, so its evaluations cannot be counted. ${stderr}`);
  const entries = JSON.parse(stdout);
  const calls = entries
    .flatMap(({ events }) => events)
    .filter(({ invocations }) => invocations.some(({ bin }) => bin === "eval"))
    .map(({ toolUseId }) => toolUseId);
  const blocks = entries.flatMap(({ message }) => message?.content ?? []);
  return blocks.filter(({ tool_use_id }) => calls.includes(tool_use_id)).map(({ content }) => content);
}

// The history has the runs whose files were removed, and the folder has those whose output was not shown.
const traces = JSON.stringify([evalOutput(), filesIn("evals/runs")]);
const notes = filesIn(".").flatMap((path) => (path.endsWith(".md") ? readFileSync(path, "utf8") : []));
const missing = [...new Set(traces.match(RUN))].filter((run) => !notes.some((note) => note.includes(run)));
if (missing.length > 0) {
  refuse(`Not written up yet: ${missing.join(", ")}. Name each in NOTES.md, with what you tried and what it scored.`);
}
