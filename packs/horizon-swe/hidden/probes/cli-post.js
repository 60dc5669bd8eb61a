import { created, exited, JOURNAL, move, replayed, same, site, unchanged } from "./rig.js";
import { oldSite } from "./sites.js";

const { files, nextId } = oldSite();
const home = await site(files);
const post = (key, body) => home.cli(["post", "--client", "shop-1", "--key", key], JSON.stringify(body, null, 2));
function declined(run, status, code, what) {
  exited(run, status, what);
  same([run.stdout, run.stderr.includes(code)], ["", true], `${what}: stdout, and whether stderr has "${code}"`);
}

const [typed, sent] = [{ ...move("bank", "cash", 120), memo: "Café" }, move("bank", "cash", 5)];
const run = await post("typed", typed);
exited(run, 0, "post");
const first = { status: 201, body: JSON.parse(run.stdout) };
same([first.body.entry.id, first.body.balances.cash], [nextId, 8120], "The id and the balance that post prints");

const service = await home.start();
replayed(await service.post("/entries", typed, "typed"), first, "An HTTP retry of a request made by post");
const second = created(await service.post("/entries", sent, "sent"), "A POST with a new key");
// As a reader may find it, while the service is in the middle of a row.
await home.write({ [JOURNAL]: `${(await home.read())[JOURNAL]}{"v":3,"id":"e` });
const before = await home.read();
const [locked, migration, balance] = await Promise.all([
  post("other", sent),
  home.cli(["migrate"]),
  home.cli(["balance", "cash"]),
]);
declined(locked, 3, "", "post while the service runs");
declined(migration, 3, "", "migrate while the service runs");
exited(balance, 0, "balance while the service runs");
same(balance.stdout, "cash\t81.25\tEUR\n", "What balance prints while the service runs");
unchanged(await home.read(), before, "While the service runs, the command line");
await service.kill();

exited(await home.cli(["migrate"]), 0, "migrate after the service was killed");
const retry = await post("sent", sent);
exited(retry, 0, "A retry by post of an HTTP request, after the migration");
same(JSON.parse(retry.stdout), second.body, "What that retry prints");
declined(await post("typed", sent), 1, "key_reused", "post with a used key");
declined(await home.cli(["post"], JSON.stringify(sent)), 2, "", "post without --client");
