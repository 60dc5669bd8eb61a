// A program: it reads a `Wrapping` on stdin, and prints the shell line that sandbox-runtime makes of it.
// The library's manager keeps one configuration and one proxy for a whole process, so its two wrappers are called directly.
import { text } from "node:stream/consumers";
import type { LinuxSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import type { MacOSSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";

export type Wrapping = { linux: LinuxSandboxParams } | { macos: MacOSSandboxParams };

async function wrap(wrapping: Wrapping): Promise<string> {
  if ("macos" in wrapping) {
    const library = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js");
    return library.wrapCommandWithSandboxMacOS(wrapping.macos);
  }
  const library = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js");
  return library.wrapCommandWithSandboxLinux(wrapping.linux);
}

async function main(): Promise<void> {
  try {
    process.stdout.write(await wrap(JSON.parse(await text(process.stdin))));
  } catch (error) {
    process.stderr.write(String(error));
    process.exitCode = 1;
  }
  // At exit it would delete any empty read-only file that it was asked to protect, taking it for one of its own.
  process.removeAllListeners("exit");
}

void main();
