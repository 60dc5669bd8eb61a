import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../scripts/lib/install.js";
import { sha256 } from "../../src/base/hash.ts";
import { MIGRATIONS, migrate } from "../../src/store/migrations.ts";
import { getJson, jsonObject, putJson } from "../../src/store/objects.ts";
import { openSqliteStore, sqliteDatabase } from "../../src/store/sqlite.ts";
import { scratchFolder } from "../support/project.js";

const storeFile = () => join(scratchFolder(), "store.sqlite");
const head = (id, claim = null) => ({ id, kind: "run", topic: "/project", claim });
const event = (n) => ({ n, at: "2026-01-01T00:00:00.000Z" });

describe(`the store on Node ${process.versions.node}`, () => {
  test("stores the objects that come with events, unless the events are refused", async () => {
    await using store = await openSqliteStore(storeFile());
    const [kept, refused] = [jsonObject("kept"), jsonObject("refused")];
    expect(await store.ledgers.append(head("a"), 0, [event(1)], new Map([kept]))).toBe("ok");
    expect(await store.ledgers.append(head("a"), 0, [event(2)], new Map([refused]))).toBe("stale");
    expect(await getJson(store.objects, kept[0])).toBe("kept");
    await expect(getJson(store.objects, refused[0])).rejects.toThrow("lost");
  });

  test("gives back each object's bytes, and says when one is missing or damaged", async () => {
    const file = storeFile();
    await using store = await openSqliteStore(file);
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
    const db = sqliteDatabase(file);
    await db
      .updateTable("objects")
      .set({ bytes: Buffer.from("8") })
      .where("digest", "=", sha256("7"))
      .execute();
    await db.destroy();
    await expect(store.objects.get([sha256("7")])).rejects.toThrow("lost or damaged");
  });

  test("a value's digest does not depend on the order of its keys", async () => {
    await using store = await openSqliteStore(storeFile());
    const digest = await putJson(store.objects, { a: 1, b: { c: 2, d: "\0é" } });
    expect(await putJson(store.objects, { b: { d: "\0é", c: 2 }, a: 1 })).toBe(digest);
    expect(await getJson(store.objects, digest)).toEqual({ a: 1, b: { c: 2, d: "\0é" } });
  });

  test("a ledger only grows, and only from its true end", async () => {
    await using store = await openSqliteStore(storeFile());
    const { ledgers } = store;
    expect(await ledgers.append(head("a"), 0, [event(1), event(2)])).toBe("ok");
    expect(await ledgers.append(head("a"), 1, [event("late")])).toBe("stale");
    expect(await ledgers.append(head("a"), 2, [event("'); drop table events; --")])).toBe("ok");
    expect(await ledgers.read("a", 1)).toEqual([event(2), event("'); drop table events; --")]);
  });

  test("one ledger at a time holds a claim", async () => {
    await using store = await openSqliteStore(storeFile());
    const { ledgers } = store;
    await ledgers.append(head("a", "mine"), 0, [event(1)]);
    expect(await ledgers.append(head("b", "mine"), 0, [event(1)])).toBe("claimed");
    expect(await ledgers.read("b")).toEqual([]);
    await ledgers.append(head("a"), 1, [event(2)]);
    expect(await ledgers.append(head("b", "mine"), 0, [event(1)])).toBe("ok");
    expect(await ledgers.list({ kind: "run", claim: "mine" })).toEqual([head("b", "mine")]);
  });

  test("a lease changes hands only from its holder", async () => {
    await using store = await openSqliteStore(storeFile());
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
    const file = storeFile();
    const contents = `import { openSqliteStore } from "./src/store/sqlite.ts";
      const { ledgers } = await openSqliteStore(${JSON.stringify(file)});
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
      outfile,
    });
    const writers = Array.from({ length: 6 }, () =>
      once(spawn(process.execPath, [outfile], { stdio: "inherit" }), "exit"),
    );
    expect((await Promise.all(writers)).map(([code]) => code)).toEqual([0, 0, 0, 0, 0, 0]);
    await using store = await openSqliteStore(file);
    expect(new Set((await store.ledgers.read("a")).map(({ by, n }) => `${by} ${n}`)).size).toBe(60);
  });

  test("migrations keep what is stored, a failed one changes nothing, and a newer store is refused unharmed", async () => {
    const file = storeFile();
    {
      await using store = await openSqliteStore(file);
      await store.ledgers.append(head("a"), 0, [event(1)]);
    }
    const db = sqliteDatabase(file);
    const addColumn = (tx) => tx.schema.alterTable("events").addColumn("note", "text").execute();
    await expect(migrate(db, [...MIGRATIONS, addColumn, () => Promise.reject(new Error("half way"))])).rejects.toThrow(
      "half way",
    );
    await migrate(db, [...MIGRATIONS, addColumn]);
    expect(await db.selectFrom("events").select(["body", "note"]).execute()).toEqual([{ body: '{"n":1}', note: null }]);
    await db.destroy();

    const before = readFileSync(file);
    await expect(openSqliteStore(file)).rejects.toThrow("Upgrade holdto");
    expect(readFileSync(file).equals(before)).toBe(true);
  });

  test("a file that is no store is named, and left alone", async () => {
    const file = storeFile();
    writeFileSync(file, "someone's notes ".repeat(100));
    await expect(openSqliteStore(file)).rejects.toThrow(file);
    expect(readFileSync(file, "utf8")).toBe("someone's notes ".repeat(100));
  });
});
