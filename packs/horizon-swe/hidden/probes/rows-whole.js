import { backup, created, exited, JOURNAL, move, refused, rolledBack, same, site, unchanged, without } from "./rig.js";
import { comparable, oldSite } from "./sites.js";

const { files, entries, count, nextId } = oldSite();
const home = await site(files);
const run = await home.cli(["migrate"]);
exited(run, 0, "Migrating a site that has run every release");

function holdsAll(found, reader) {
  same(
    found.map(({ id }) => id),
    entries.map(({ id }) => id),
    `The ids that ${reader} finds`,
  );
  for (const [index, entry] of entries.entries())
    same(comparable(found[index]), entry, `Entry ${entry.id}, as ${reader} finds it`);
}

const migrated = await home.read();
const { rows, balances, entries: found } = rolledBack(migrated, "After the migration");
holdsAll(found, "release 3.2");
same(run.stdout, `migrated ${count} entries\n`, "What the migration prints");
same(
  rows.filter(({ v }) => v !== 3),
  [],
  "Rows that are not in format 3",
);
same(balances, rolledBack(files, "At the start").balances, "The balances after the migration");
const books = (folder) => without(folder, /^(?!archive\/book-)/);
unchanged(books(migrated), books(files), "Among the books, the migration");

const restored = await site(backup(migrated));
const rerun = await restored.cli(["migrate"]);
exited(rerun, 0, "Migrating a restored backup of a migrated folder");
same(rerun.stdout, "migrated 0 entries\n", "What a second migration prints");
unchanged(await restored.read(), backup(migrated), "A second migration");

const service = await home.start();
holdsAll(await service.entries(), "the service");
const posted = created(await service.post("/entries", move("bank", "till", 1)), "A POST after the migration");
same(posted.body.entry.id, nextId, "The next entry's id after the migration");
refused(await service.post("/entries/b2019-2/reversal", {}), 409, "already_reversed", "Reversing a voided entry");
created(await service.post("/entries/b2020-3/reversal", {}), "Reversing a migrated entry");
same((await home.read())[JOURNAL].startsWith(migrated[JOURNAL]), true, "The service only appends");
