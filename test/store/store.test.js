import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../scripts/lib/install.js";
import { sha256 } from "../../src/base/hash.ts";
import { parseService } from "../../src/base/services.ts";
import { MIGRATIONS, migrate } from "../../src/store/migrations.ts";
import { openPostgresStore, postgresDatabase } from "../../src/store/postgres.ts";
import { openSqliteStore, sqliteDatabase } from "../../src/store/sqlite.ts";
import { getJson, jsonObject, putJson } from "../../src/trees/objects.ts";
import { needs } from "../support/needs.js";
import { project, scratchFolder } from "../support/project.js";
import { dumpOf, relay, serviceForSuite, startPostgres } from "../support/services.js";

const storeFile = () => join(scratchFolder(), "store.sqlite");
const head = (id, claim = null) => ({ id, kind: "run", topic: "/project", claim });
const event = (n) => ({ n, at: "2026-01-01T00:00:00.000Z" });

/** `fresh` gives a new place for a store, and `opening` is code that opens one in another process. */
function keepsItsPromises({ fresh, open, database, opening, variablesFor, contentsOf }) {
  test("stores the objects that come with events, unless the events are refused", async () => {
    await using store = await open(await fresh());
    const [kept, refused] = [jsonObject("kept"), jsonObject("refused")];
    expect(await store.ledgers.append(head("a"), 0, [event(1)], new Map([kept]))).toBe("ok");
    expect(await store.ledgers.append(head("a"), 0, [event(2)], new Map([refused]))).toBe("stale");
    expect(await getJson(store.objects, kept[0])).toBe("kept");
    await expect(getJson(store.objects, refused[0])).rejects.toThrow("lost");
  });

  test("gives back each object's bytes, and says when one is missing or damaged", async () => {
    const place = await fresh();
    await using store = await open(place);
    const contents = [
      Buffer.alloc(0),
      Buffer.from([0, 255, 0]),
      ...Array.from({ length: 1000 }, (_, n) => Buffer.from(`${n}`)),
    ];
    const objects = new Map(contents.map((bytes) => [sha256(bytes), bytes]));
    await store.objects.put(objects);
    await store.objects.put(objects);
    expect(await store.objects.get([...objects.keys()])).toEqual(objects);

    await expect(store.objects.get([sha256("never stored")])).rejects.toThrow("lost or damaged");
    const db = database(place);
    await db
      .updateTable("objects")
      .set({ bytes: Buffer.from("8") })
      .where("digest", "=", sha256("7"))
      .execute();
    await db.destroy();
    await expect(store.objects.get([sha256("7")])).rejects.toThrow("lost or damaged");
    await store.objects.put(objects);
    expect(await store.objects.get([...objects.keys()])).toEqual(objects);
  });

  test("a value's digest does not depend on the order of its keys", async () => {
    await using store = await open(await fresh());
    const digest = await putJson(store.objects, { a: 1, b: { c: 2, d: "\0é" } });
    expect(await putJson(store.objects, { b: { d: "\0é", c: 2 }, a: 1 })).toBe(digest);
    expect(await getJson(store.objects, digest)).toEqual({ a: 1, b: { c: 2, d: "\0é" } });
  });

  test("a ledger only grows, and only from its true end", async () => {
    await using store = await open(await fresh());
    const { ledgers } = store;
    expect(await ledgers.append(head("a"), 0, [event(1), event(2)])).toBe("ok");
    expect(await ledgers.append(head("a"), 1, [event("late")])).toBe("stale");
    expect(await ledgers.append(head("a"), 2, [event("'); drop table events; --")])).toBe("ok");
    expect(await ledgers.read("a", 1)).toEqual([event(2), event("'); drop table events; --")]);
  });

  test("one ledger at a time holds a claim", async () => {
    await using store = await open(await fresh());
    const { ledgers } = store;
    await ledgers.append(head("a", "mine"), 0, [event(1)]);
    expect(await ledgers.append(head("b", "mine"), 0, [event(1)])).toBe("claimed");
    expect(await ledgers.read("b")).toEqual([]);
    await ledgers.append(head("a"), 1, [event(2)]);
    expect(await ledgers.append(head("b", "mine"), 0, [event(1)])).toBe("ok");
    expect(await ledgers.list({ kind: "run", claim: "mine" })).toEqual([head("b", "mine")]);
  });

  test("a lease changes hands only from its holder", async () => {
    await using store = await open(await fresh());
    const swaps = [
      [null, "a"],
      [null, "b"],
      ["b", "c"],
      ["a", "a"],
      ["a", null],
      [null, "b"],
    ];
    const results = [];
    for (const [from, to] of swaps) results.push(await store.leases.swap("run", from, to));
    expect(results).toEqual([true, false, false, true, true, true]);
    expect(await store.leases.read("run")).toMatchObject({ holder: "b" });
  });

  test("six processes that create it and append at once lose nothing", async () => {
    const place = await fresh();
    const contents = `${opening}
      const { ledgers } = await open(${JSON.stringify(place)});
      for (let n = 0; n < 10; ) {
        const after = (await ledgers.read("a")).length;
        if ((await ledgers.append(${JSON.stringify(head("a"))}, after, [{ by: process.pid, n, at: "" }])) === "ok") n++;
      }`;
    const outfile = join(scratchFolder(), "writer.mjs");
    const define = { "import.meta.filename": JSON.stringify(join(ROOT, "package.json")) };
    await build({
      stdin: { contents, resolveDir: ROOT },
      bundle: true,
      platform: "node",
      format: "esm",
      target: "node20",
      define,
      banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
      outfile,
    });
    const writers = Array.from({ length: 6 }, () =>
      once(spawn(process.execPath, [outfile], { stdio: "inherit" }), "exit"),
    );
    expect((await Promise.all(writers)).map(([code]) => code)).toEqual([0, 0, 0, 0, 0, 0]);
    await using store = await open(place);
    expect(new Set((await store.ledgers.read("a")).map(({ by, n }) => `${by} ${n}`)).size).toBe(60);
  });

  test("migrations keep what is stored, a failed one changes nothing, and a newer store is refused unharmed", async () => {
    const place = await fresh();
    {
      await using store = await open(place);
      await store.ledgers.append(head("a"), 0, [event(1)]);
    }
    const db = database(place);
    const addColumn = (tx) => tx.schema.alterTable("events").addColumn("note", "text").execute();
    await expect(migrate(db, [...MIGRATIONS, addColumn, () => Promise.reject(new Error("half way"))])).rejects.toThrow(
      "half way",
    );
    await migrate(db, [...MIGRATIONS, addColumn]);
    expect(await db.selectFrom("events").select(["body", "note"]).execute()).toEqual([{ body: '{"n":1}', note: null }]);

    const before = await contentsOf(place);
    await expect(open(place)).rejects.toThrow("Upgrade holdto");
    const p = project({}, { commit: false });
    for (const command of [
      ["list"],
      ["start", "A goal", "--check", "false"],
      ["eval", "support-desk", "--agent", "nop"],
    ])
      expect(await p.holdto(...command, { env: variablesFor(place) })).toMatchObject({
        code: 5,
        stderr: expect.stringMatching(/a newer holdto has given it format \d+.* It is unchanged\. Upgrade holdto/),
      });
    expect(await contentsOf(place)).toEqual(before);
    await db.destroy();
  });

  test("of those who race for one place in a ledger, one claim or one lease, one wins; objects have no loser", async () => {
    const place = await fresh();
    // SQLite's driver blocks, so one process cannot race itself over several connections.
    const shared = typeof place === "string" && open(place);
    const stores = await Promise.all([1, 2, 3, 4].map(() => shared || open(place)));
    const race = async (act) => (await Promise.all(stores.map(act))).sort().join(" ");
    for (let round = 0; round < 10; round++) {
      const append = ({ ledgers }, n) => ledgers.append(head("a", "own"), round, [event(n)]);
      expect(await race(append)).toBe("ok stale stale stale");
      const claim = ({ ledgers }, n) => ledgers.append(head(`${round} ${n}`, `${round}`), 0, [event(n)]);
      expect(await race(claim)).toBe("claimed claimed claimed ok");
      expect(await race(({ leases }, n) => leases.swap(`${round}`, null, `${n}`))).toBe("false false false true");
    }
    const objects = Array.from({ length: 900 }, (_, n) => jsonObject(n));
    await race((store, n) => store.objects.put(new Map(n % 2 ? objects : objects.toReversed())));
    expect((await stores[0].objects.get(objects.map(([digest]) => digest))).size).toBe(900);
    for (const store of new Set(stores)) await store[Symbol.asyncDispose]();
  });

  test("any text is kept as it is, and a name with a NUL in it names nothing", async () => {
    await using store = await open(await fresh());
    const odd = [event('\0 \ud800 \\u0000 {"a",NULL} 😀'), event("NULL")];
    await store.ledgers.append(head("a"), 0, odd);
    expect(await store.ledgers.read("a")).toEqual(odd);
    expect(await store.ledgers.read("a\0")).toEqual([]);
  });
}

describe(`the store on SQLite, on Node ${process.versions.node}`, () => {
  keepsItsPromises({
    fresh: storeFile,
    open: openSqliteStore,
    database: sqliteDatabase,
    opening: 'import { openSqliteStore as open } from "./src/store/sqlite.ts";',
    variablesFor: (file) => ({ HOLDTO_HOME: dirname(file) }),
    contentsOf: (file) => sha256(readFileSync(file)),
  });

  test("a newer store keeps its write-ahead log", async () => {
    const [made, file] = [storeFile(), storeFile()];
    const db = sqliteDatabase(made);
    await migrate(db, [...MIGRATIONS, async () => {}]);
    await db.destroy();
    // These two bytes of the header say that it has one.
    const bytes = readFileSync(made).fill(2, 18, 20);
    writeFileSync(file, bytes);
    await expect(openSqliteStore(file)).rejects.toThrow("Upgrade holdto");
    expect(sha256(readFileSync(file))).toBe(sha256(bytes));
  });

  test("one that has been emptied is damaged, and is not taken for a new one", async () => {
    const file = storeFile();
    await (await openSqliteStore(file))[Symbol.asyncDispose]();
    expect(readdirSync(dirname(file))).toEqual(["store.sqlite"]);
    writeFileSync(file, "");
    await expect(openSqliteStore(file)).rejects.toThrow(`${file} is damaged`);
    expect(readFileSync(file, "utf8")).toBe("");
  });

  test("a new one takes nothing from the journal of one that was moved aside in mid-write", async () => {
    const [old, file] = [storeFile(), storeFile()];
    await using crashed = await openSqliteStore(old);
    await crashed.ledgers.append(head("a"), 0, [event(1)]);
    const db = sqliteDatabase(old);
    // Its journal is then ready to be played back from the first write on.
    await sql`pragma synchronous = off`.execute(db);
    await db.transaction().execute(async (tx) => {
      await sql`delete from events`.execute(tx);
      writeFileSync(`${file}-journal`, readFileSync(`${old}-journal`));
    });
    await db.destroy();
    await using store = await openSqliteStore(file);
    expect(await store.ledgers.read("a")).toEqual([]);
    await store.upkeep.assertSound();
  });

  test("a file that is no store is named, and left alone", async () => {
    const file = storeFile();
    writeFileSync(file, "someone's notes ".repeat(100));
    await expect(openSqliteStore(file)).rejects.toThrow(file);
    expect(readFileSync(file, "utf8")).toBe("someone's notes ".repeat(100));
  });
});

needs("postgres").describe("the store on PostgreSQL", () => {
  const server = serviceForSuite(startPostgres);
  const fresh = async (options) => parseService("database", await server().newDatabase(options));
  keepsItsPromises({
    fresh,
    open: openPostgresStore,
    database: postgresDatabase,
    opening: 'import { openPostgresStore as open } from "./src/store/postgres.ts";',
    variablesFor: ({ url }) => ({ HOLDTO_DATABASE_URL: url }),
    contentsOf: ({ url }) => dumpOf(url),
  });

  test("a write whose answer is lost is made once, and is known to have been", async () => {
    const way = await relay((await fresh()).url);
    await using store = await openPostgresStore(parseService("database", way.url));
    way.loseNextAnswer();
    expect(await store.ledgers.append(head("a"), 0, [event(1)])).toBe("ok");
    way.loseNextAnswer();
    expect(await store.ledgers.append(head("a"), 0, [event(2)])).toBe("stale");
    way.loseNextAnswer();
    expect(await store.leases.swap("run", null, "a")).toBe(true);
    way.loseNextAnswer();
    expect(await store.leases.swap("run", null, "b")).toBe(false);
    expect(way.lost()).toBe(4);
    expect(await store.ledgers.read("a")).toEqual([event(1)]);
  });

  test("a database that cannot hold all text is refused", async () => {
    await expect(openPostgresStore(await fresh("encoding 'LATIN1' template template0"))).rejects.toThrow("LATIN1");
  });
});
