import type { Kysely } from "kysely";
import { Fault } from "../base/errors.ts";

export type Tables = {
  schema_version: { version: number };
  objects: { digest: string; bytes: Uint8Array };
  ledgers: { id: string; kind: string; topic: string; claim: string | null; created_at: string };
  events: { ledger_id: string; seq: number; at: string; body: string };
  leases: { name: string; holder: string; renewed_at: string };
};

export type Migration = (db: Kysely<Tables>) => Promise<void>;

/** A store's version is the number of these it has been through. Add to the end; never edit one that has shipped. */
export const MIGRATIONS: readonly Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable("objects")
      .addColumn("digest", "text", (column) => column.primaryKey())
      .addColumn("bytes", "bytea", (column) => column.notNull())
      .execute();
    await schema
      .createTable("ledgers")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("kind", "text", (column) => column.notNull())
      .addColumn("topic", "text", (column) => column.notNull())
      .addColumn("claim", "text", (column) => column.unique())
      .addColumn("created_at", "text", (column) => column.notNull())
      .execute();
    await schema.createIndex("ledgers_by_topic").on("ledgers").columns(["kind", "topic", "created_at"]).execute();
    await schema
      .createTable("events")
      .addColumn("ledger_id", "text", (column) => column.notNull())
      .addColumn("seq", "integer", (column) => column.notNull())
      .addColumn("at", "text", (column) => column.notNull())
      .addColumn("body", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("events_key", ["ledger_id", "seq"])
      .execute();
    await schema
      .createTable("leases")
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("holder", "text", (column) => column.notNull())
      .addColumn("renewed_at", "text", (column) => column.notNull())
      .execute();
  },
];

async function versionOf(db: Kysely<Tables>): Promise<number> {
  const rows = await db.selectFrom("schema_version").select("version").execute();
  return Math.max(0, ...rows.map(({ version }) => version));
}

/**
 * Brings the store up to date in one transaction. An up-to-date store is only read, as is a newer one, which is refused.
 * `lock` keeps other processes out, where the transaction itself does not.
 */
export async function migrate(
  db: Kysely<Tables>,
  migrations: readonly Migration[] = MIGRATIONS,
  lock?: (tx: Kysely<Tables>) => Promise<unknown>,
): Promise<void> {
  const known = (version: number): number => {
    if (version <= migrations.length) return version;
    throw new Fault(
      `a newer holdto has given it format ${version}, and this one knows only ${migrations.length}. It is unchanged. Upgrade holdto`,
    );
  };
  if (known(await versionOf(db).catch(() => 0)) === migrations.length) return;
  await db.transaction().execute(async (tx) => {
    await lock?.(tx);
    await tx.schema.createTable("schema_version").ifNotExists().addColumn("version", "integer").execute();
    const version = known(await versionOf(tx));
    for (const [index, migration] of migrations.entries()) {
      if (index < version) continue;
      await migration(tx);
      await tx
        .insertInto("schema_version")
        .values({ version: index + 1 })
        .execute();
    }
  });
}
