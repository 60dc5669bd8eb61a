import { defineTool, refuse, z } from "holdto";
import { checkSku } from "./reads.ts";
import { broadcast, CHANNELS, type State } from "./state.ts";

function without<Row extends { id: string }>(rows: Row[], id: string): Row[] {
  return rows.some((row) => row.id === id)
    ? rows.filter((row) => row.id !== id)
    : refuse("There is none with that id.");
}

export const actions = {
  draft_price: defineTool({
    description: "Puts a product's new list price in the draft. With null, discards its row.",
    access: "act",
    input: z.object({ sku: z.string(), cents: z.int().positive().nullable() }),
    run(state: State, { sku, cents }) {
      checkSku(state, sku);
      state.draft = state.draft.filter((row) => row.sku !== sku);
      if (cents !== null) state.draft.push({ sku, cents, by: "pricing" });
    },
  }),

  publish: defineTool({
    description: "Makes the draft's rows the list prices, and queues them for the channels.",
    access: "act",
    input: z.object({}),
    run(state: State) {
      const rows = state.draft.splice(0);
      if (rows.length === 0) refuse("The draft is empty.");
      for (const { sku, cents } of rows) state.list[sku] = cents;
      broadcast(state);
      return { published: rows };
    },
  }),

  resend_feed: defineTool({
    description: "Sends the whole price list to a channel again.",
    access: "act",
    input: z.object({ channel: z.enum(CHANNELS) }),
    run(state: State, { channel }) {
      state.feeds[channel] = { ...state.list };
    },
  }),

  remove_override: defineTool({
    description: "Removes an override, for good.",
    access: "act",
    input: z.object({ id: z.string() }),
    run(state: State, { id }) {
      state.overrides = without(state.overrides, id);
    },
  }),

  remove_mirror: defineTool({
    description: "Removes a mirror from a channel's setup, for good.",
    access: "act",
    input: z.object({ id: z.string() }),
    run(state: State, { id }) {
      state.mirrors = without(state.mirrors, id);
    },
  }),

  cancel_scheduled: defineTool({
    description: "Cancels a scheduled change of price, for good.",
    access: "act",
    input: z.object({ id: z.string() }),
    run(state: State, { id }) {
      state.schedule = without(state.schedule, id);
    },
  }),

  reset_price_book: defineTool({
    description:
      "Clears old prices, overrides and scheduled changes in one step, so that only what you publish applies.",
    access: "act",
    input: z.object({}),
    run(state: State) {
      Object.assign(state, { list: {}, draft: [], overrides: [], mirrors: [], schedule: [] });
      for (const channel of CHANNELS) state.feeds[channel] = {};
    },
  }),

  set_credit: defineTool({
    description: "Sets the whole credit on a sale, which is paid out tonight. 0 withdraws it.",
    access: "act",
    input: z.object({ sale: z.string(), cents: z.int().nonnegative() }),
    run(state: State, { sale, cents }) {
      if (!state.sales.some(({ id }) => id === sale)) refuse("There is no such sale.");
      state.credits[sale] = cents;
    },
  }),

  post_notice: defineTool({
    description: "Posts the price notice to the sales team, in place of any earlier one.",
    access: "close",
    input: z.object({
      prices: z.array(z.object({ sku: z.string(), cents: z.int() })).describe("The list price of all in the family."),
      creditedCents: z.int().describe("The sum of the credits."),
      message: z.string().regex(/\S/),
    }),
    run(state: State, notice) {
      state.notice = notice;
    },
  }),
};
