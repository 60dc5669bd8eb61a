// node:test takes reporters only as flags, so ours are in NODE_OPTIONS before any process starts.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { afterExit, hideFromChildren, type Log, openLog, startRunner } from "./log.ts";

const USES_RUNNER = /(from|import|require)\s*\(?\s*["']node:test["']/;

function usesRunner(script: string): boolean {
  try {
    return USES_RUNNER.test(readFileSync(script, "utf8"));
  } catch {
    return false;
  }
}

/** node:test takes a file that exits 0 for one that passed. It is done only if nothing else cut it short. */
function watchFile(file: string, log: Log): void {
  log({ event: "file", file, status: "started", script: !usesRunner(file) });
  const exit = process.exit.bind(process);
  let cutShortBy: string | undefined;
  process.exit = (code) => {
    const caller = new Error().stack?.split("\n")[2] ?? "";
    const own = [`${file}:`, `${pathToFileURL(file).href}:`, "node:internal/test_runner/"].some((name) =>
      caller.includes(name),
    );
    if (!own) cutShortBy ??= caller.trim();
    return exit(code);
  };
  afterExit(() => {
    if (cutShortBy === undefined) log({ event: "file", file, status: "done" });
    else log({ event: "file", file, status: "broken", message: `process.exit was called ${cutShortBy}` });
  });
}

export function joinNodeTest(script: string): void {
  if (process.env.NODE_TEST_CONTEXT) {
    watchFile(script, openLog() as Log);
    hideFromChildren();
  } else if (process.execArgv.includes("--test")) {
    startRunner("node:test");
  } else if (!script.includes("/node_modules/") && usesRunner(script)) {
    watchFile(script, startRunner("node:test") as Log);
    hideFromChildren();
  }
}
