#!/usr/bin/env node
// Each program is a bundle of its own, so that one does not pay for loading another.
async function start(argv: string[]): Promise<number> {
  if (argv[0] === "hook") {
    const { loadHook } = await import("./hooks/load.ts");
    return (await loadHook()).hook(argv.slice(1));
  }
  if (argv[0] === "mcp") return (await import("./mcp/server.ts")).mcp(argv.slice(1));
  if (argv[0] === "view") return (await import("./server/view.ts")).view(argv.slice(1));
  if (argv[0] === "sr-session") return (await import("./hooks/sr-session.ts")).srSession(argv.slice(1));
  if (argv[0] === "score" && !process.env.HOLDTO_SOCKET)
    return (await import("./cli/load.ts")).loadForScore().commandLine(argv);
  return (await import("./cli/entry.ts")).commandLine(argv);
}

start(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
