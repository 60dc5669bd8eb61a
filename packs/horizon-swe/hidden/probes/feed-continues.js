import { exited, fed, finished, JOURNAL, move, same, site } from "./rig.js";
import { oldSite, row3 } from "./sites.js";

const { files, readTo, upgraded, nextId } = oldSite();
for (const [where, before] of [
  ["among the rows of release 2, at an amendment", readTo(upgraded + 4)],
  ["not yet written", files],
  ["among the rows brought forward", readTo(2)],
  ["among the rows of release 3", readTo(-2)],
  ["at the end", readTo(Number.POSITIVE_INFINITY)],
]) {
  const home = await site(before);
  exited(await home.cli(["migrate"]), 0, `Migrating with the cursor ${where}`);
  const after = await home.read();
  same(after[JOURNAL] === before[JOURNAL], false, "The migration must rewrite the journal");
  after[JOURNAL] = finished(after[JOURNAL]) + row3(nextId, "2024-01-01T00:00:00.000Z", move("bank", "till", 1));
  const what = `After a migration with the cursor ${where}`;
  same(fed(after, what), [...fed(before, "At the start"), nextId], `${what}, and one new entry, what the feed sends`);
}
