// Lists come in the contract's order, and cursors lose and repeat nothing while orders change.
import { act, exported, place, placePaid, same, sameIds, walk } from "./kit.js";
import { inListOrder, recentOrders, seedOrders } from "./model.js";

function sameList(actual, expected, what) {
  sameIds(actual, expected, what);
  const sorted = inListOrder(expected);
  const at = actual.findIndex(({ id }, index) => id !== sorted[index].id);
  if (at >= 0) same(actual[at].id, sorted[at].id, `${what}, at place ${at + 1}`);
}

const everything = await walk("limit=17");
sameIds(everything, seedOrders(), "Walking all orders");
const recent = recentOrders();
const isRecent = (order) => recent.some(({ id }) => id === order.id);
sameList(everything.filter(isRecent), recent, "Walking all orders");
sameList((await exported("")).filter(isRecent), recent, "The export");
const inBerlin = recent.filter(({ store }) => store === "ber");
sameList((await walk("store=ber&limit=2")).filter(isRecent), inBerlin, "Walking store=ber");

// The first four are one moment.
const TIMES = [
  "2026-02-03T10:00:00Z",
  "2026-02-03T19:00:00+09:00",
  "2026-02-03T05:00:00-05:00",
  "2026-02-03T10:00:00.000Z",
  "2026-02-03T18:30:00+09:00",
  "2026-02-03T06:00:00-05:00",
  "2026-02-03T10:00:00.250Z",
];
const customer = "cus_9200";
const placed = [];
for (const placedAt of [...TIMES, ...TIMES, ...TIMES]) placed.push(await placePaid({ customer, placedAt }));
for (const limit of [1, 3, 7, 21])
  sameList(await walk(`customer=${customer}&limit=${limit}`), placed, `Walking uploaded orders by ${limit}`);

const wasThere = (order) => placed.some(({ id }) => id === order.id);
let uploads = 0;
const whileUploading = await walk(`customer=${customer}&limit=4`, async () => {
  if (uploads < TIMES.length) await place({ customer, placedAt: TIMES[uploads++] });
});
sameList(whileUploading.filter(wasThere), placed, "Walking while tills upload");

const picked = await walk(`customer=${customer}&status=paid&limit=4`, async (page) => {
  for (const order of page) await act(order, "ship");
});
sameList(picked, placed, "Walking paid orders and shipping each page");
