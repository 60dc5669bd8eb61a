#!/usr/bin/env node
import { readFileSync } from "node:fs";

const { currentContext, gates } = JSON.parse(readFileSync(0, "utf8"));
// While no goal has a script there is nothing to hold, and the pin would forbid writing one.
const holdsNothing = Object.keys(currentContext.payload.goals).length === 0;
process.exit(holdsNothing || gates["goal-verify"]?.status === "pass" ? 0 : 1);
