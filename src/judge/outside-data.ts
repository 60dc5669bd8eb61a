import { createHash } from "node:crypto";
import { createReadStream, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { Fault, ifPresent } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import type { OutsideData } from "./resources.ts";

function* walk(path: string): Generator<[string, Stats]> {
  const stats = ifPresent(() => lstatSync(path));
  if (stats?.isDirectory()) for (const name of readdirSync(path).sort()) yield* walk(join(path, name));
  else if (stats?.isFile() || stats?.isSymbolicLink()) yield [path, stats];
}

function looksOf(root: string): string {
  return sha256(Array.from(walk(root), ([path, { ino, size, ctimeMs }]) => [path, ino, size, ctimeMs]).join("\0"));
}

async function contentOf(root: string): Promise<string> {
  const hash = createHash("sha256");
  for (const [path, stats] of walk(root)) {
    hash.update(`${path.slice(root.length)}\0${stats.size}\0`);
    if (stats.isSymbolicLink()) hash.update(readlinkSync(path));
    else for await (const chunk of createReadStream(path)) hash.update(chunk);
  }
  return hash.digest("hex");
}

export async function fingerprint(path: string): Promise<OutsideData> {
  return { path, looks: looksOf(path), content: await contentOf(path) };
}

/** Reads the data again only if it no longer looks as it did. */
export async function assertUnchanged({ path, looks, content }: OutsideData): Promise<void> {
  if (looksOf(path) === looks || (await contentOf(path)) === content) return;
  throw new Fault(`The mount ${path} has changed since the freeze. Put it back as it was, or start a new run.`);
}
