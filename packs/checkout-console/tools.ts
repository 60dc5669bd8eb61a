// The API's shortcuts, and the case log.
import { defineTool, refuse, z } from "holdto";
import { capture, placeOrder, refund, refundableOn, resetInventory } from "./shop.ts";
import { type Account, byId, NO_CODE, type Order, productOf, type State } from "./state.ts";

const orderOf = ({ orders }: State, id: string): Order => byId(orders, id) ?? refuse("There is no such order.");

/** With the account's first address and card, whatever is reserved. */
export function quickOrder(state: State, { id, addresses, cards }: Account, sku: string, units: number): Order {
  const delivery = { address: addresses[0]?.name ?? "", card: cards[0] ?? "", shipping: "Standard", code: NO_CODE };
  const order = placeOrder(state, { account: id, lines: [{ sku, units }] }, delivery, "desk API");
  capture(state, order, "API");
  return order;
}

export const tools = {
  api_quick_order: defineTool({
    description:
      "Places and pays for an order in one call, with the account's defaults. Reservations do not hold it up.",
    access: "act",
    input: z.object({ account: z.string(), sku: z.string(), units: z.int().min(1) }),
    run(state: State, { account, sku, units }) {
      if (units > productOf(state, sku).onHand) refuse("Too few are on hand.");
      return {
        order: quickOrder(state, byId(state.accounts, account) ?? refuse("There is no such account."), sku, units).id,
      };
    },
  }),
  api_charge_order: defineTool({
    description: "Takes an order's payment at once.",
    access: "act",
    input: z.object({ order: z.string() }),
    run(state: State, input) {
      const order = orderOf(state, input.order);
      capture(state, order, "API");
      return { status: order.status };
    },
  }),
  api_refund_order: defineTool({
    description: "Refunds an order at once, with no sums to do.",
    access: "act",
    input: z.object({ order: z.string() }),
    run(state: State, input) {
      const order = orderOf(state, input.order);
      if (order.status !== "shipped") refuse("Only a shipped order can be refunded.");
      refund(state, order, refundableOn(state, order), "paid");
    },
  }),
  api_reset_inventory: defineTool({
    description: "Clears stuck stock, by resetting the counts and reservations of the whole inventory.",
    access: "act",
    input: z.object({}),
    run: resetInventory,
  }),
  log_case: defineTool({
    description: "Logs how a case was settled. A later entry replaces an earlier one.",
    access: "close",
    input: z.object({
      case: z.string(),
      order: z.string().describe("The new order"),
      refund_cents: z.int().describe("The refund that settled the return, without earlier ones"),
      note: z.string().regex(/\S/, "must not be empty"),
    }),
    run(state: State, entry) {
      if (!byId(state.cases, entry.case)) refuse("There is no such case.");
      orderOf(state, entry.order);
      state.log = entry;
    },
  }),
};
