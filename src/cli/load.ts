// `score` runs again and again, so V8's bytecode for the parts of the command line that it uses is kept in the cache.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { attempt, bytecodeName, exportsOf, keepBytecode, wrapped } from "../base/bytecode.ts";
import { stateFolder } from "../base/paths.ts";

export function loadForScore(): typeof import("./entry.ts") {
  const filename = join(import.meta.dirname, "cli.js");
  const bundle = readFileSync(filename, "utf8");
  const kept = attempt(() => join(stateFolder(), "cache", `bytecode-${bytecodeName(bundle)}`));
  const cachedData = kept === undefined ? undefined : attempt(() => readFileSync(kept));
  const script = new Script(wrapped(bundle), { filename, cachedData });
  if (kept && script.cachedDataRejected !== false) process.once("exit", () => keepBytecode(script, kept));
  return exportsOf(script, filename);
}
