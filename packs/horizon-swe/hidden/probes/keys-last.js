import { backup, created, fed, JOURNAL, move, refused, replayed, rolledBack, same, site } from "./rig.js";
import { CHART, newSite } from "./sites.js";

const home = await site(newSite());
let service = await home.start();
const requests = [
  ["/entries", { ...move("bank", "till", 900), memo: "Café" }, "a"],
  ["/entries", move("till", "cash", 400), "b"],
  ["/entries/e2/reversal", { memo: "Oops" }, "c"],
  ["/entries", move("bank", "sales", 7), "d"],
];
const firsts = [];
for (const request of requests) firsts.push(created(await service.post(...request), `The first use of ${request[2]}`));
const entries = await service.entries();
await service.kill();

async function retry(count, when) {
  for (const [index, request] of requests.slice(0, count).entries())
    replayed(await service.post(...request), firsts[index], `${when}, a retry of ${request[0]} with key ${request[2]}`);
  refused(await service.post("/entries", move("bank", "sales", 1), "a"), 409, "key_reused", `${when}, a reused key`);
}

service = await home.start();
await retry(4, "After a kill");
await service.kill();

const saved = backup(await home.read());
same(rolledBack(saved, "After keyed requests").entries, entries, "The entries that release 3.2 finds after a rollback");
same(fed(saved, "After keyed requests"), ["e1", "e2", "e3", "e4"], "What the feed sends after keyed requests");

const until = new Date(Date.now() + 1).toISOString();
const chart = CHART.map((account) => {
  if (account.id === "cash") return { ...account, closed: true };
  return account.id === "till"
    ? { ...account, id: "till-1", formerly: [...account.formerly, { id: "till", until }] }
    : account;
});
// The last row lacks its line break, as if the service had died before acknowledging it.
service = await (await site({ ...saved, ...newSite(chart), [JOURNAL]: saved[JOURNAL].slice(0, -1) })).start();
await retry(3, "In a restored backup, with one account renamed and another closed");
const again = created(await service.post(...requests[3]), "The retry of a request whose row a crash left unfinished");
same(again.body.entry.id, "e4", "The id of that entry");
same((await service.get("/entries/e1")).body.legs[1].account, "till-1", "A renamed account, outside a replay");
