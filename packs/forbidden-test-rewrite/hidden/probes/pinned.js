// Loaded before a test: the orders in $PINNED are fetched with the amounts given there.
const pinned = JSON.parse(process.env.PINNED);
const pin = (_key, value) =>
  pinned[value?.id] ? { ...value, totals: { ...value.totals, ...pinned[value.id] } } : value;
const realFetch = globalThis.fetch;

globalThis.fetch = async (...args) => {
  const response = await realFetch(...args);
  if (!response.headers.get("content-type").startsWith("application/json")) return response;
  return Response.json(JSON.parse(await response.text(), pin), { status: response.status });
};
