import { created, move, refused, replayed, same, site } from "./rig.js";
import { newSite } from "./sites.js";

const { post, get, entries } = await (await site(newSite())).start();
const body = { ...move("bank", "till", 500), meta: { a: "1", b: "2" } };
const first = created(await post("/entries", body, "k"), "A POST with a new key");
replayed(await post("/entries", body, "k"), first, "A retry");
same(Object.keys(first.body).sort(), ["balances", "entry"], "The fields of the answer");
const entry = {
  id: "e1",
  at: first.body.entry.at,
  client: "shop-1",
  memo: "",
  ...body,
  reverses: null,
  reversedBy: null,
};
same([first.body.entry, (await get("/entries/e1")).body], [entry, entry], "A key must leave no mark on its entry");

const respelt =
  '{ "meta": {"b":"2", "a":"1"},\n"legs": [{"amount":-5e2,"account":"bank"}, {"amount":500,"account":"t\\u0069ll"}] }';
replayed(await post("/entries", respelt, "k"), first, "The same JSON value, spelt another way,");
for (const [what, path, other] of [
  ["another amount", "/entries", { ...body, ...move("bank", "till", 501) }],
  ["another value in meta", "/entries", { ...body, meta: { a: "1", b: "3" } }],
  ["the legs in another order", "/entries", { ...body, legs: body.legs.toReversed() }],
  ["an empty memo in place of none", "/entries", { ...body, memo: "" }],
  ["a body that would be refused", "/entries", { legs: [] }],
  ["a body of null", "/entries", "null"],
  ["another path", "/entries/e1/reversal", {}],
  ["the path of a missing entry", "/entries/e99/reversal", {}],
])
  refused(await post(path, other, "k"), 409, "key_reused", `A used key with ${what}`);
refused(await post("/entries", "{", "k"), 400, "bad_request", "A used key with a body that is not JSON");
for (const key of ["", "x".repeat(129), "é"])
  refused(await post("/entries", body, key), 400, "bad_request", `The malformed key "${key}"`);

for (const [client, key] of [
  ["shop-2", "k"],
  ["a:b", "c"],
  ["a", "b:c"],
  ["a b", "c"],
  ["a", "b c"],
  ["a", "constructor"],
  ["a", "x".repeat(128)],
])
  created(
    await post("/entries", move("bank", "sales", 1), key, client),
    `The first use of key "${key}" by "${client}"`,
  );

const spend = move("till", "sales", 600);
refused(await post("/entries", spend, "later"), 422, "insufficient_funds", "Spending too much");
refused(await post("/entries", { legs: [] }, "later"), 400, "bad_request", "A bad body with an unused key");
const topUp = created(await post("/entries", move("bank", "till", 100)), "A POST with no key");
const spent = created(await post("/entries", spend, "later"), "A key that only refused requests have used");
replayed(await post("/entries", spend, "later"), spent, "A retry after the funds have gone");

const reversal = `/entries/${spent.body.entry.id}/reversal`;
const reversed = created(await post(reversal, "", "undo"), "A reversal with a key");
replayed(await post(reversal, {}, "undo"), reversed, "A retried reversal");
replayed(await post("/entries", spend, "later"), spent, "A retry after the entry has been reversed");
refused(
  await post(`/entries/${topUp.body.entry.id}/reversal`, {}, "undo"),
  409,
  "key_reused",
  "One key for two reversals",
);
refused(await post(reversal, {}, "undo-2"), 409, "already_reversed", "A second reversal with a new key");

const before = (await entries()).length;
const burst = (make) => Promise.all(Array.from({ length: 12 }, (_, index) => make(index)));
const twins = await burst(() => post("/entries", spend, "twins"));
const winner = created(twins.find(({ replay }) => !replay) ?? twins[0], "One of twelve overlapping retries");
for (const twin of twins) if (twin !== winner) replayed(twin, winner, "An overlapping retry");
const rivals = await burst((index) => post("/entries", move("bank", "sales", index + 1), "rivals"));
same(rivals.map(({ status }) => status).sort(), [201, ...Array(11).fill(409)], "Overlapping requests that share a key");
const mixed = await burst((index) =>
  post("/entries", index < 11 ? move("till", "sales", index + 1) : move("bank", "sales", 1), "mixed"),
);
created(mixed[11], "A sound request that overlaps refused ones with its key");
same((await entries()).length - before, 3, "The number of entries made by three bursts");
