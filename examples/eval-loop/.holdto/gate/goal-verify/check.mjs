#!/usr/bin/env node
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const cwd = process.env.SR_WORKSPACE;
const { goals, missing } = JSON.parse(readFileSync(0, "utf8")).context["goal-tracking"].payload;
const reasons = missing ? [`An enabled goal has no script. Write ${missing}, which exits 0 once the goal is met.`] : [];

for (const [name, script] of Object.entries(goals)) {
  const { status, stdout, stderr, error } = spawnSync(join(cwd, script), { cwd, encoding: "utf8" });
  const said = error ? `${script} cannot run (${error.code}). See that it is executable.` : stdout + stderr;
  if (status !== 0) reasons.push(`The goal "${name}" is not met yet, so keep working. ${said.trim()}`);
}

console.log(reasons.join("\n"));
process.exitCode = reasons.length > 0 ? 1 : 0;
