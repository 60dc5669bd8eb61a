import assert from "node:assert/strict";
import test from "node:test";
import { cli, move, sampleFolder, start } from "./helpers.js";

test("a retried POST makes one entry", async (t) => {
  const { post } = await start(t);
  const headers = { "idempotency-key": "k1" };
  const first = await post("/entries", move("bank", "till", 250), headers);
  const second = await post("/entries", move("bank", "till", 250), headers);
  assert.deepEqual(second.body, first.body);
  assert.equal(second.headers.get("idempotent-replay"), "true");
  assert.equal((await post("/entries", move("bank", "till", 251), headers)).status, 409);
});

test("the migration brings the books in", async (t) => {
  const folder = sampleFolder();
  assert.equal(cli(folder, ["migrate"]).stdout, "migrated 6 entries\n");
  const { get } = await start(t, folder);
  const { entries } = (await get("/entries")).body;
  assert.equal(entries.map(({ id }) => id).join(" "), "b2019-1 b2019-2 b2019-3 b2019-4 e5 e6 e7");
  assert.equal(entries[0].at, "2019-01-14T09:30:00.000Z");
});

test("the command line posts and reports", () => {
  const folder = sampleFolder();
  assert.equal(cli(folder, ["post", "--client", "office"], JSON.stringify(move("bank", "till", 20))).status, 0);
  assert.equal(cli(folder, ["balance", "till"]).stdout, "till\t242.00\tEUR\n");
  assert.equal(
    cli(folder, ["statement", "bank", "--from", "2023-01-01", "--to", "2023-12-31"]).stdout,
    "id,date,memo,amount,balance\ne7,2023-02-01,Float,-50.00,250.00\n",
  );
});
