#!/usr/bin/env node
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const { path } = JSON.parse(readFileSync(0, "utf8")).event;
if (spawnSync("git", ["cat-file", "-e", `HEAD:${path}`], { cwd: process.env.SR_WORKSPACE }).status === 0) {
  console.log(`${path} is committed, and may have been applied already. Add a new migration instead.`);
  process.exitCode = 1;
}
