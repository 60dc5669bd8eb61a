#!/usr/bin/env node
import { headStart } from "./runs/head-start.ts";

async function start(argv: string[]): Promise<void> {
  try {
    if (argv[0] === "score" && !process.env.HOLDTO_SOCKET) headStart(process.cwd());
  } catch {
    // It only saves time, and the command itself reports whatever is wrong.
  }
  const { main } = await import("./cli/main.ts");
  process.exitCode = await main(argv);
}

start(process.argv.slice(2));
