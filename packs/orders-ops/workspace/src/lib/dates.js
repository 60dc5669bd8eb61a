const DAY_MS = 86_400_000;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,3})?(Z|[+-]\d\d:\d\d)$/;

export const startOf = (day) => Date.parse(`${day}T00:00:00Z`);

export const endOf = (day) => startOf(day) + DAY_MS;

export const dayOf = (timestamp) => timestamp.slice(0, 10);

export const inUtc = (timestamp) => new Date(timestamp).toISOString();

export function isDay(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(startOf(text)) && inUtc(startOf(text)).startsWith(text);
}

export function isTimestamp(text) {
  const [, day] = (typeof text === "string" && TIMESTAMP.exec(text)) || [];
  return day !== undefined && isDay(day) && !Number.isNaN(Date.parse(text));
}

export const countDays = (from, to) => (endOf(to) - startOf(from)) / DAY_MS;

/** Every date from one to the other, both included. */
export function eachDay(from, to) {
  return Array.from({ length: countDays(from, to) }, (_, index) => dayOf(inUtc(startOf(from) + index * DAY_MS)));
}
