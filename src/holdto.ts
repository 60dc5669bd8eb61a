#!/usr/bin/env node
import { loadBundle } from "./base/bytecode.ts";

// Each program is a bundle of its own, so that one does not pay for loading another.
async function start(argv: string[]): Promise<number> {
  const [command, ...rest] = argv;
  if (command === "hook") {
    const { loadHook } = await import("./hooks/load.ts");
    return (await loadHook()).hook(rest);
  }
  if (command === "mcp") return loadBundle<typeof import("./mcp/server.ts")>("mcp.js").mcp(rest);
  if (command === "view") return loadBundle<typeof import("./server/view.ts")>("view.js").view(rest);
  if (command === "sr-session")
    return loadBundle<typeof import("./hooks/sr-session.ts")>("sr-session.js").srSession(rest);
  const use = argv.find((word) => word !== "--json")?.match(/^[a-z]+$/)?.[0];
  return loadBundle<typeof import("./cli/entry.ts")>("cli.js", use).commandLine(argv);
}

start(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
