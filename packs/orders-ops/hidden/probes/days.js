// Lists, the export and coupons go by the business day of the order's store, whatever offset a timestamp came with.
import { exported, get, place, request, same, sameIds, send } from "./kit.js";
import { dayAt, stores, utc } from "./model.js";

const written = (instant, hours) =>
  utc(instant + hours * 3_600_000).replace(
    "Z",
    `${hours < 0 ? "-" : "+"}${String(Math.abs(hours)).padStart(2, "0")}:00`,
  );

/** The first instant of a business day. */
function midnight(store, day) {
  let instant = Date.parse(day) - 14 * 3_600_000;
  while (dayAt(store, instant) < day) instant += 3_600_000;
  return instant;
}

const nextDay = (day) => utc(Date.parse(day) + 86_400_000).slice(0, 10);
const edgesOf = (store, first, last) => {
  const [start, end] = [midnight(store, first), midnight(store, nextDay(last))];
  return [start - 1, start, end - 1, end];
};

// The clocks change in one of the stores on each of the first three.
for (const day of ["2026-03-08", "2026-03-29", "2026-04-05", "2026-07-15"]) {
  const placed = [];
  for (const store of Object.keys(stores))
    for (const [at, instant] of edgesOf(store, day, day).entries()) {
      const { id } = await place({ store, customer: `cus_${day}`, placedAt: written(instant, [9, -7, 11, -3][at]) });
      placed.push({ id, store, day: dayAt(store, instant) });
    }
  const filters = [
    [`from=${day}&to=${day}`, (order) => order.day === day],
    [`from=${day}`, (order) => order.day >= day],
    [`to=${day}`, (order) => order.day <= day],
    [`store=syd&from=${day}&to=${day}`, (order) => order.store === "syd" && order.day === day],
  ];
  for (const [filter, isWanted] of filters) {
    const query = `customer=cus_${day}&${filter}`;
    sameIds((await get(`/v1/orders?${query}&limit=100`)).orders, placed.filter(isWanted), `The list for ${query}`);
    const rows = await exported(query);
    sameIds(rows, placed.filter(isWanted), `The export for ${query}`);
    for (const row of rows) same(row.day, placed.find(({ id }) => id === row.id).day, `The export's day for ${row.id}`);
  }
}

for (const store of Object.keys(stores))
  for (const [at, instant] of edgesOf(store, "2026-01-02", "2026-01-11").entries()) {
    const placedAt = utc(instant);
    const { status } = await send("POST", "/v1/orders", request({ store, coupon: "NEWYEAR", placedAt }));
    same(status, [422, 201, 201, 422][at], `The answer to NEWYEAR in ${store} at ${placedAt}`);
  }
