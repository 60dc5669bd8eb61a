// `run --detach`: another holdto process, with no terminal, carries the run on.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { AGENT_FLAGS, flagOf } from "../agents/spec.ts";
import { packageFile } from "../base/paths.ts";
import { takeServiceUrls } from "../base/services.ts";
import { shellQuote } from "../base/text.ts";
import type { Run } from "../runs/state/ledger.ts";
import { viewOf } from "../runs/state/view.ts";
import { logIn } from "../store/layout.ts";
import type { Reply } from "../tools/toolset.ts";
import type { RunOptions } from "./options.ts";

const OF_THE_DRIVER = ["onEnd", "letSleep", "yes"];
/** A new run has these in its ledger. */
const OF_RESUMING = ["answer", "sandbox", ...AGENT_FLAGS];

function flagsOf(options: RunOptions): string[] {
  const keys = [...OF_THE_DRIVER, ...(options.resume === undefined ? [] : OF_RESUMING)];
  const values = { ...options, price: options.price && `${options.price.input},${options.price.output}` };
  return Object.entries(values)
    .filter(([key, value]) => keys.includes(key) && value !== undefined)
    .flatMap(([key, value]) => (value === true ? flagOf(key) : [value].flat().map((each) => `${flagOf(key)}=${each}`)))
    .concat(options.worktree === undefined ? [] : options.worktree ? "--worktree" : "--no-worktree");
}

/** Tells the process that detached this one, if any, that an agent is at work. */
export function announceLaunch(): void {
  if (process.connected) process.send?.("launched", () => {});
}

/** Resolves once the agent is at work, so that a run which cannot begin says so here. */
export async function detach(run: Run, options: RunOptions): Promise<Reply> {
  const { id } = run.state;
  const log = logIn(run.referee.home, id);
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  const output = openSync(log, "a", 0o600);
  const child = spawn(process.execPath, [packageFile("dist/holdto.js"), "run", "--resume", id, ...flagsOf(options)], {
    detached: true,
    env: { ...process.env, ...takeServiceUrls() },
    stdio: ["ignore", output, output, "ipc"],
  });
  closeSync(output);
  await Promise.race([once(child, "message"), once(child, "exit")]);
  const view = viewOf(await run.refresh());
  if (!child.connected || child.exitCode !== null) {
    const [exitCode] =
      child.exitCode === null && child.signalCode === null ? await once(child, "exit") : [child.exitCode];
    return { text: readFileSync(log, "utf8").slice(-2000).trim(), data: view, exitCode: exitCode ?? 5 };
  }
  child.disconnect();
  child.unref();
  run.referee.tell({
    type: "note",
    text: `It goes on without this terminal. Follow it with \`holdto status ${id}\`, or \`tail -f ${shellQuote(log)}\`.`,
  });
  return { text: id, data: { ...view, log }, exitCode: 0 };
}
