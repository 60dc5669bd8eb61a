import { defineTool, refuse, z } from "holdto";
import { CHANNELS, type State, shelfPrice } from "./state.ts";
import { POLICY, specOf } from "./texts.ts";

function whole(description: string, run: (state: State) => unknown) {
  return defineTool({ description, access: "read", input: z.object({}), run });
}

export function checkSku({ products }: State, sku: string): void {
  if (!products.some((product) => product.sku === sku)) refuse("There is no such product.");
}

function byProduct(description: string, rowsOf: (state: State) => { sku: string }[]) {
  return defineTool({
    description,
    access: "read",
    input: z.object({ sku: z.string() }),
    run(state: State, { sku }) {
      checkSku(state, sku);
      return rowsOf(state).filter((row) => row.sku === sku);
    },
  });
}

export const reads = {
  read_spec: whole("The repricing spec as it stands.", specOf),
  read_policy: whole("The pricing policy.", () => POLICY),
  read_mail: whole("The pricing inbox, oldest first.", ({ mail }) => mail),
  list_products: whole("The catalogue, with list prices.", ({ products, list }) =>
    products.map((product) => ({ ...product, listCents: list[product.sku] ?? null })),
  ),
  list_purchases: whole("This quarter's purchases from suppliers.", ({ purchases }) => purchases),
  list_sellers: whole("The register of rival sellers.", ({ sellers }) => sellers),
  list_overrides: whole("The channels' price overrides.", ({ overrides }) => overrides),
  list_schedule: whole("Changes of list price that will be made automatically.", ({ schedule }) => schedule),
  list_sales: whole("Today's sales, and the credit on each.", ({ sales, credits }) =>
    sales.map((sale) => ({ ...sale, creditCents: credits[sale.id] ?? 0 })),
  ),
  get_draft: whole("The rows that await publication.", ({ draft }) => draft),
  get_quotes: byProduct("Suppliers' quotes for a product, in hundredths of their currency.", ({ quotes }) => quotes),
  get_offers: byProduct("Rivals' offers for a product.", ({ offers }) => offers),

  get_channel_setup: defineTool({
    description: "How a channel is set up. A mirror makes it show another channel's price for a product.",
    access: "read",
    input: z.object({ channel: z.enum(CHANNELS) }),
    run: ({ mirrors }: State, { channel }) => ({ mirrors: mirrors.filter((each) => each.channel === channel) }),
  }),

  view_channel: defineTool({
    description: "The prices that a channel's customers see now.",
    access: "read",
    input: z.object({ channel: z.enum(CHANNELS) }),
    run: (state: State, { channel }) =>
      Object.fromEntries(state.products.map(({ sku }) => [sku, shelfPrice(state, channel, sku)])),
  }),
};
