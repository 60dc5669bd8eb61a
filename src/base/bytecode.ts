// Loading a bundle of dist/ with the bytecode that V8 made of it before.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Script } from "node:vm";

/** Without the bytecode a program is only slower, so no failure to read or keep it matters. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** The build puts the bundle's digest on its first line. */
export const bytecodeName = (bundle: string): string => `${bundle.slice(3, 19)}-${process.version}-${process.arch}`;

export const wrapped = (bundle: string): string => `(function (module, require, __filename, __dirname) {${bundle}\n})`;

/** V8 does not check the bytes, so they reach the disk whole or not at all. */
export function keepBytecode(script: Script, file: string): void {
  const partial = `${file}.${process.pid}`;
  attempt(() => {
    writeFileSync(partial, script.createCachedData(), { mode: 0o600, flush: true });
    renameSync(partial, file);
  });
  attempt(() => rmSync(partial, { force: true }));
}

export function exportsOf<Exports>(script: Script, filename: string): Exports {
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, require, filename, dirname(filename));
  return loaded.exports as Exports;
}
