import assert from "node:assert/strict";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { cli, move, sampleFolder, start } from "./helpers.js";

test("posts an entry, and reverses it once", async (t) => {
  const { post, get } = await start(t);
  const { status, body } = await post("/entries", move("bank", "till", 250));
  assert.equal(status, 201);
  assert.equal(body.entry.id, "e8");
  assert.deepEqual(body.balances, { bank: 24750, till: 24430 });
  assert.equal((await post("/entries/e8/reversal", {})).status, 201);
  assert.equal((await get("/entries/e8")).body.reversedBy, "e9");
  assert.equal((await post("/entries/e8/reversal", {})).body.error, "already_reversed");
});

test("lets no overlapping requests overdraw an account", async (t) => {
  const { post } = await start(t);
  const answers = await Promise.all([1, 2, 3].map(() => post("/entries", move("till", "bank", 20000))));
  assert.deepEqual(answers.map(({ status }) => status).sort(), [201, 422, 422]);
});

test("starts again after a crash in the middle of a row", async (t) => {
  const first = await start(t);
  await first.kill();
  appendFileSync(join(first.folder, "journal.jsonl"), '{"v":3,"id":"e8","at');
  const second = await start(t, first.folder);
  assert.equal((await second.post("/entries", move("bank", "till", 1))).body.entry.id, "e8");
});

test("reconciles a bank statement", () => {
  const folder = sampleFolder();
  const file = join(folder, "bank.csv");
  writeFileSync(file, 'date,amount,text\n2023-02-01, -50.00 ,Cash\n2023-02-02,-4.90,"Charges, January"\n');
  assert.equal(cli(folder, ["reconcile", "bank", file]).stdout, "2023-02-02\t-4.90\tCharges, January\n");
});
