const DAY_MS = 86_400_000;
const formats = new Map();

/** What a clock in the zone shows at an instant, as YYYY-MM-DDTHH:MM:SS. */
function clockAt(instant, timeZone) {
  if (!formats.has(timeZone))
    formats.set(timeZone, new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" }));
  return formats.get(timeZone).format(instant).replace(" ", "T");
}

export const businessDay = (timestamp, store) => clockAt(new Date(timestamp), store.timeZone).slice(0, 10);

/**
 * The timestamp at which a clock in the zone showed "YYYY-MM-DD HH:MM:SS". If it showed that twice, this is the first
 * time that is not before `notBefore`.
 */
export function fromClock(clock, timeZone, notBefore = "") {
  const text = clock.replace(" ", "T");
  const shown = Date.parse(`${text}Z`);
  const offsetAt = (instant) => Date.parse(`${clockAt(instant, timeZone)}Z`) - instant;
  const readings = [shown - offsetAt(shown - DAY_MS), shown - offsetAt(shown + DAY_MS)]
    .filter((instant) => clockAt(instant, timeZone) === text)
    .map((instant) => new Date(instant).toISOString());
  return readings.find((timestamp) => timestamp >= notBefore) ?? readings[0];
}
