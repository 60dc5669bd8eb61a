import { created, finished, JOURNAL, move, refused, rolledBack, same, site } from "./rig.js";
import { oldSite } from "./sites.js";

const { files, nextId } = oldSite();
const start = rolledBack(files, "At the start");
const home = await site(files);
const { get, post, entries, kill } = await home.start();

// An old row may be shown more fully than it was.
const essence = ({ id, at, client, legs }) => ({ id, at, client, legs });
const listed = await entries();
same(listed.map(essence), start.entries.map(essence), "The entries of a folder that is not migrated");
same(listed.slice(-3), start.entries.slice(-3), "Its entries in format 3");
const { accounts } = (await get("/accounts")).body;
same(Object.fromEntries(accounts.map(({ id, balance }) => [id, balance])), start.balances, "Its balances");
const page = (await get("/entries?after=e2&limit=2")).body;
same([page.entries.map(({ id }) => id), page.next], [["e3", "e4"], "e4"], "A page of entries");

const body = move("bank", "cash", 100);
const first = created(await post("/entries", body), "A POST with no key");
const entry = {
  id: nextId,
  at: first.body.entry.at,
  client: "shop-1",
  memo: "",
  ...body,
  meta: {},
  reverses: null,
  reversedBy: null,
};
same(first.body, { entry, balances: { bank: start.balances.bank - 100, cash: 8100 } }, "The answer to a POST");
same(created(await post("/entries", body), "The same POST again").body.balances.cash, 8200, "The balance after both");
created(await post(`/entries/${nextId}/reversal`, ""), "A reversal");
refused(await post(`/entries/${nextId}/reversal`, {}), 409, "already_reversed", "A second reversal");
refused(await post("/entries/e1/reversal", {}), 422, "too_old", "Reversing a row of release 2");
refused(await post("/entries", move("bank", "tokyo", 1)), 422, "unbalanced", "Mixed currencies");
refused(await post("/entries", move("bank", "drawer", 1)), 422, "unknown_account", "A former id");
refused(await post("/entries", move("bank", "cash", 0.5)), 400, "bad_request", "A fractional amount");
refused(await post("/entries", body, undefined, ""), 400, "bad_request", "An empty X-Client");
refused(await get("/entries/e999"), 404, "not_found", "A missing entry");
const race = await Promise.all([1, 2, 3, 4].map(() => post("/entries", move("cash", "bank", 5000))));
same(race.map(({ status }) => status).sort(), [201, 422, 422, 422], "Overlapping requests for the same funds");
await kill();

const after = await home.read();
same(after[JOURNAL].startsWith(finished(files[JOURNAL])), true, "The service only appends");
same(rolledBack(after, "After four entries").entries.length, start.entries.length + 4, "The entries left after a kill");
