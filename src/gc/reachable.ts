// What the kept ledgers need. Anything that looks like a digest counts, so a new field cannot be overlooked.
import type { Digest } from "../base/hash.ts";
import type { Objects } from "../trees/objects.ts";

const DIGEST = /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/g;
const BATCH_BYTES = 16 * 2 ** 20;

/** Only JSON names other objects. */
const isJson = (bytes: Buffer): boolean => /^["[{]/.test(bytes.toString("latin1", 0, 1));

/** The objects in `sizes` that neither `roots` nor any object that they lead to names. */
export async function unreachable(
  objects: Objects,
  sizes: ReadonlyMap<Digest, number>,
  roots: AsyncIterable<string>,
): Promise<Map<Digest, number>> {
  const unseen = new Map(sizes);
  const unread: Digest[] = [];
  const follow = (text: string): void => {
    // A copy, as a match would keep all of its text in memory.
    for (const [digest] of text.matchAll(DIGEST))
      if (unseen.delete(digest)) unread.push(Buffer.from(digest).toString());
  };
  for await (const text of roots) follow(text);
  while (unread.length > 0) {
    const batch: Digest[] = [];
    for (let bytes = 0; unread.length > 0 && bytes < BATCH_BYTES; bytes += sizes.get(batch.at(-1) as Digest) ?? 0)
      batch.push(unread.pop() as Digest);
    for (const bytes of (await objects.get(batch)).values()) if (isJson(bytes)) follow(bytes.toString("latin1"));
  }
  return unseen;
}
