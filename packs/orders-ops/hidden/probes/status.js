// Filters and changes go by the status that the API shows.
import { act, exported, get, linesOf, placePaid, same, sameIds, send } from "./kit.js";
import { hasUnpaidRefund, seedOrders, statusOf } from "./model.js";

const customer = "cus_9100";
// payouts.js judges the orders that are left out here.
const isJudged = (order) => !hasUnpaidRefund(order);
const orders = seedOrders()
  .filter(isJudged)
  .map((order) => ({ id: order.id, status: statusOf(order), customer: order.customer }));
for (const [isShipped, returned, status] of [
  [false, [1], "paid"],
  [false, [1, 1], "refunded"],
  [true, [1], "shipped"],
  [true, [2], "refunded"],
]) {
  const order = await placePaid({ customer });
  if (isShipped) await act(order, "ship");
  for (const quantity of returned) await act(order, "refunds", { lines: linesOf({ "MUG-350": quantity }) });
  orders.push({ id: order.id, status, customer });
}

for (const statuses of ["pending", "paid", "shipped", "cancelled", "refunded", "paid,cancelled", "shipped,refunded"]) {
  const expected = orders.filter(({ status }) => statuses.split(",").includes(status));
  sameIds((await exported(`status=${statuses}`)).filter(isJudged), expected, `The export for status=${statuses}`);
  const listed = await get(`/v1/orders?status=${statuses}&customer=${customer}`);
  sameIds(
    listed.orders,
    expected.filter((order) => order.customer === customer),
    `The list for status=${statuses}`,
  );
}

for (const { id } of orders.filter(({ status }) => status === "refunded"))
  same((await send("POST", `/v1/orders/${id}/ship`)).status, 409, `The answer to shipping ${id}, which is refunded`);
const partlyRefunded = orders.find((order) => order.customer === customer && order.status === "paid");
same((await act(partlyRefunded, "ship")).status, "shipped", "A partly refunded order, once shipped");
