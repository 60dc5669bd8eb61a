import { CURSOR, exited, fed, finished, JOURNAL, move, rolledBack, same, site, unchanged, without } from "./rig.js";
import { oldSite, row3 } from "./sites.js";

const MOST_STATES = 12;
const { readTo, upgraded, entries, count, nextId } = oldSite();
const files = readTo(upgraded + 3);
const start = rolledBack(files, "At the start");
const ids = (list) => list.map(({ id }) => id);

const home = await site(files);
const dry = await home.cli(["migrate", "--dry-run"]);
exited(dry, 0, "A dry run");
same(dry.stdout, `would migrate ${count} entries\n`, "What a dry run prints");
unchanged(await home.read(), files, "A dry run");

const run = await home.cli(["migrate"], "", true);
exited(run, 0, "The migration");
// Every state of the folder that a kill could have left. Those that differ only in how much a scratch file holds are one.
const states = new Map();
for (const line of run.states.split("\n").filter(Boolean)) {
  const state = JSON.parse(line);
  const found = rolledBack(state, "If the migration is killed");
  same(found.balances, start.balances, "The balances if the migration is killed");
  const whole = ids(found.entries[0].id === "e1" ? start.entries : entries);
  same(ids(found.entries), whole, "If the migration is killed, the journal must be whole");
  const shape = Object.entries(without(state, /^journal\.lock/)).map(([name, bytes]) => [
    name,
    [JOURNAL, CURSOR].includes(name) ? bytes : bytes === "",
  ]);
  states.set(JSON.stringify(shape), state);
}
for (const state of [...states.values()].slice(1).slice(-MOST_STATES)) {
  const age = (name) => (state[name] === files[name] ? "old" : "new");
  const what = `After a kill that left the ${age(JOURNAL)} journal and the ${age(CURSOR)} cursor (${Object.keys(without(state, /^archive/)).join(", ")}), one more entry and a second run`;
  const journal = finished(state[JOURNAL]) + row3(nextId, "2024-01-01T00:00:00.000Z", move("bank", "till", 1));
  const resumed = await site({ ...state, [JOURNAL]: journal });
  exited(await resumed.cli(["migrate"]), 0, what);
  const after = await resumed.read();
  same(ids(rolledBack(after, what).entries), [...ids(entries), nextId], `${what}: the entries`);
  same(fed(after, what), [...fed(files, "At the start"), nextId], `${what}: what the feed sends`);
}

const book = "archive/book-2019.csv";
for (const [what, broken, flags] of [
  [
    "books that disagree with the balances brought forward",
    { ...files, [book]: files[book].replace("19,99", "19,98") },
    [],
  ],
  ["a record whose time cannot be read", { ...files, [book]: files[book].replace("03/01/2019", "??/01/2019") }, []],
  ["its books missing, as a dry run", without(files, /^archive/), ["--dry-run"]],
]) {
  const refusing = await site(broken);
  const refusal = await refusing.cli(["migrate", ...flags]);
  exited(refusal, 1, `Migrating a folder with ${what}`);
  same(refusal.stdout, "", "What a failed migration prints on stdout");
  unchanged(await refusing.read(), broken, `Migrating a folder with ${what}`);
}
