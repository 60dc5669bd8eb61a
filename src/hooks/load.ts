// Compiling the hook costs more than running it, so V8's bytecode for it is kept beside the sessions.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { sessionsFolder } from "../sessions/folder.ts";

type Hook = typeof import("./entry.ts");

/** Without the bytecode the hook is only slower, so no failure to read or keep it matters. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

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
  attempt(() => {
    // V8 does not check the bytes, so they reach the disk whole or not at all.
    writeFileSync(`${kept}.${process.pid}`, script.createCachedData(), { mode: 0o600, flush: true });
    renameSync(`${kept}.${process.pid}`, kept);
  });
  return script;
}

export async function loadHook(): Promise<Hook> {
  const filename = join(import.meta.dirname, "hook.js");
  const bundle = readFileSync(filename, "latin1");
  const source = `(function (module, require, __dirname) {${bundle}\n})`;
  // The build puts the bundle's digest on its first line.
  const name = `${bundle.slice(3, 19)}-${process.version}-${process.arch}`;
  const kept = attempt(() => join(sessionsFolder(), ".bytecode", name));
  const cachedData = kept === undefined ? undefined : attempt(() => readFileSync(kept));
  const known = cachedData && new Script(source, { filename, cachedData });
  const script = known && !known.cachedDataRejected ? known : await compileAndKeep(source, filename, kept);
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, require, import.meta.dirname);
  return loaded.exports as Hook;
}
