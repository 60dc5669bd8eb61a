#!/usr/bin/env node
// The payload is { goals: { name: script } }. It only grows, so a goal cannot be dropped or pointed at another script.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const { event, currentContext } = JSON.parse(readFileSync(0, "utf8"));
const setting = (key) => new RegExp(`^\\uFEFF?${key}:[ \\t]*["']?([^\\s"'#]+)`, "m").exec(event.newContent)?.[1];
const name = event.path.split("/")[1];
const script = `goal/${name}/${setting("script") ?? "verify.sh"}`;
const hasScript = existsSync(join(process.env.SR_WORKSPACE, script));

// Any exit but 0 leaves the context as it is.
if (setting("enabled")?.toLowerCase() !== "true") process.exit(1);
// The agent may write the script next. The Stop brings this file here again.
if (!hasScript && event.kind.startsWith("Pre")) process.exit(1);

const goals = currentContext.active ? currentContext.payload.goals : {};
console.log(JSON.stringify(hasScript ? { goals: { [name]: script, ...goals } } : { goals, missing: script }));
