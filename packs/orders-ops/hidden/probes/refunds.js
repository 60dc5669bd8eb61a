// A refund is near its exact share, and the last one settles the order, whatever was paid before.
// With "payouts", the snapshot's refunds are also held to what billing paid.
import { act, fail, get, linesOf, placePaid, same } from "./kit.js";
import { hasUnpaidRefund, invoiceOf, keptOf, seedOrders, statusOf, stores, sum } from "./model.js";

const withPayouts = process.argv.includes("payouts");
if (withPayouts) await import("./payouts.js");

async function checkSettled(id, amounts) {
  const { totals, refunds } = await get(`/v1/orders/${id}`);
  same(
    refunds.map(({ amount }) => amount),
    amounts,
    `The amounts of the refunds of ${id}`,
  );
  same(new Set(refunds.map((refund) => refund.id)).size, refunds.length, `The number of different refund ids on ${id}`);
  same(totals.refunded, sum(amounts), `refunded of ${id}`);
  same(totals.refunded, totals.total, `refunded of ${id}, with every unit returned`);
}

const SALES = [
  [{ "FILT-40": 240, "BAR-CHOC": 175 }, [{ "FILT-40": 160 }, { "BAR-CHOC": 120, "FILT-40": 35 }, { "BAR-CHOC": 1 }]],
  [{ "TEA-100": 3, "FILT-40": 5 }, [{ "TEA-100": 1 }, { "TEA-100": 2 }, { "FILT-40": 4 }]],
  [{ "BOOK-MAP": 2, "GIFT-S": 2, "MUG-350": 1 }, [{ "GIFT-S": 1 }, { "MUG-350": 1, "BOOK-MAP": 2 }]],
  [{ "BEAN-250": 2 }, []],
];

for (const [index, store] of Object.keys(stores).entries())
  for (const [at, [bought, returns]] of SALES.entries()) {
    const coupon = ["TRADE15", "WELCOME", "CLUB10", null][(index + at) % 4];
    // Three of the stores' rates change between the sale and the refunds.
    const order = { store, coupon, placedAt: "2025-10-28T12:00:00Z", lines: linesOf(bought), refunds: [] };
    const { refunds, ...fields } = order;
    const placed = await placePaid(fields);
    const refund = async (lines) => {
      refunds.push(await act(placed, "refunds", { lines, refundedAt: `2026-01-2${refunds.length}T12:00:00Z` }));
      return refunds.at(-1).amount;
    };
    const paidFor = ({ sku, quantity }) => {
      const line = invoiceOf(order).lines.find((each) => each.sku === sku);
      return ((line.net * quantity) / line.quantity) * (1 + line.rate / 100);
    };
    for (const lines of returns.map(linesOf)) {
      const [amount, exact] = [await refund(lines), sum(lines.map(paidFor))];
      if (!Number.isInteger(amount) || Math.abs(amount - exact) > 3 * lines.length + 1e-6)
        fail(
          `Returning ${JSON.stringify(lines)} of ${JSON.stringify(fields)} paid ${amount}, against ${exact.toFixed(2)}`,
        );
    }
    await refund(keptOf(order));
    await checkSettled(
      placed.id,
      refunds.map(({ amount }) => amount),
    );
  }

for (const order of seedOrders().filter(({ refunds }) => refunds.length > 0)) {
  if (hasUnpaidRefund(order) && !withPayouts) continue;
  const paid = order.refunds.map(({ amount }) => amount);
  if (statusOf(order) === "refunded") {
    same((await get(`/v1/orders/${order.id}`)).totals.refunded, sum(paid), `refunded of ${order.id}, as it was paid`);
    continue;
  }
  const last = await act(order, "refunds", { lines: keptOf(order) });
  await checkSettled(order.id, [...paid, last.amount]);
}
