// Compiling the hook costs more than running it, so V8's bytecode for it is kept beside the sessions.
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { bytecodeName, exportsOf, keepBytecode, wrapped } from "../base/bytecode.ts";
import { attempt } from "../base/errors.ts";
import { sessionsFolder } from "../sessions/folder.ts";

type Hook = typeof import("./entry.ts");

/** All of it, and not just the functions that this one call needs. */
async function compileAndKeep(source: string, filename: string, kept: string | undefined): Promise<Script> {
  if (!kept || !attempt(() => mkdirSync(dirname(kept), { recursive: true, mode: 0o700 }) ?? true)) {
    return new Script(source, { filename });
  }
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--no-lazy");
  // Another name, or V8 would hand back what it has just compiled lazily.
  const script = new Script(source, { filename: `${dirname(filename)}/./hook.js` });
  setFlagsFromString("--lazy");
  keepBytecode(script, kept);
  return script;
}

export async function loadHook(): Promise<Hook> {
  const filename = join(import.meta.dirname, "hook.js");
  const bundle = readFileSync(filename, "latin1");
  const source = wrapped(bundle);
  const kept = attempt(() => join(sessionsFolder(), ".bytecode", bytecodeName(bundle)));
  const cachedData = kept === undefined ? undefined : attempt(() => readFileSync(kept));
  const known = cachedData && new Script(source, { filename, cachedData });
  const script = known && !known.cachedDataRejected ? known : await compileAndKeep(source, filename, kept);
  return exportsOf(script, filename);
}
