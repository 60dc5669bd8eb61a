import { type Kysely, sql } from "kysely";
import { batches } from "./batches.ts";
import type { Tables } from "./migrations.ts";
import type { Upkeep } from "./store.ts";

export function sqlUpkeep(db: Kysely<Tables>): Upkeep {
  return {
    keepOthersOut: async () => undefined,
    otherUsers: async () => 0,
    assertSound: async () => {},
    async sizes() {
      const query = db.selectFrom("objects").select(["digest", sql<number>`length(bytes)`.as("size")]);
      return new Map((await query.execute()).map(({ digest, size }) => [digest, size]));
    },
    remove: (ids, digests) =>
      db.transaction().execute(async (tx) => {
        for (const batch of batches(ids)) {
          await tx.deleteFrom("events").where("ledger_id", "in", batch).execute();
          await tx.deleteFrom("ledgers").where("id", "in", batch).execute();
          await tx.deleteFrom("leases").where("name", "in", batch).execute();
        }
        for (const batch of batches(digests)) await tx.deleteFrom("objects").where("digest", "in", batch).execute();
      }),
    compact: async () => void (await sql`vacuum`.execute(db)),
  };
}
