// Runs a few shell lines as the agent of the usual project.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { copyOf, until } from "./project.js";
import { CHECK, FIX_COMMAND } from "./sums.js";

export const runArgs = (command, ...flags) => ["run", "g", ...CHECK, "--no-compare", "--agent-cmd", command, ...flags];

/** Runs the lines as an agent that then fixes the defect, and gives what they printed. */
export async function asAgent(p, lines, ...flags) {
  p.write({ "../agent/agent.sh": `{\n${lines.join("\n")}\n} >said 2>&1\n${FIX_COMMAND}\n` });
  const { json, stderr } = await p.holdto(...runArgs("sh ../agent/agent.sh", "--json", ...flags));
  expect(json.status, stderr).toBe("verified");
  return { said: (json.worktree ? copyOf(json) : p).read("said"), run: json, stderr };
}

/** Holds agents in mid-turn. One that is given `flags` and runs `wait` goes on after `open()`. */
export function gate(p) {
  const folder = join(p.root, "gate");
  mkdirSync(folder);
  return {
    flags: ["--agent-read", folder],
    wait: `echo $((6 * 7))nd; until [ -e ${folder}/open ]; do sleep 0.05; done`,
    reached: (output) => until(() => output().includes("42nd")),
    open: () => writeFileSync(join(folder, "open"), ""),
  };
}
