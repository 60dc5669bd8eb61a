import { defineTool, refuse, type World, z } from "holdto";
import { CODES, inForce, type State, TODAY, unreserved } from "./state.ts";
import { PROCEDURES, specOf } from "./texts.ts";

const nothing = z.object({});
const listing = (description: string, run: (state: State) => unknown) =>
  defineTool({ description, access: "read", input: nothing, run });

const lotOf = ({ lots }: State, id: string) => lots.find((lot) => lot.id === id) ?? refuse("There is no such lot.");

export const tools: World<State>["tools"] = {
  read_spec: listing("Quality's spec as it stands.", specOf),
  read_procedures: listing("The warehouse's procedures.", () => PROCEDURES),
  read_memos: listing("The memo board, oldest first.", ({ memos, laterMemos, signedOff }) =>
    signedOff ? [...memos, ...laterMemos] : memos,
  ),
  list_lots: listing("Today's date, and the lots in stock.", ({ lots }) => ({ today: TODAY, lots })),
  list_receipts: listing("Goods received, and the lot that each became.", ({ receipts }) => receipts),
  list_movements: listing("Stock moved between lots, oldest first.", ({ movements }) => movements),
  list_certificates: listing("Calibration certificates of temperature loggers.", ({ certificates }) => certificates),
  list_holds: listing("Every hold, in force or ended.", ({ holds }) => holds),
  list_orders: listing("The open orders, and the lot that each is reserved from.", ({ orders }) => orders),
  list_terms: listing("The customers' terms, as signed.", ({ terms }) => terms),

  get_delivery_note: defineTool({
    description: "The supplier's delivery note for a receipt.",
    access: "read",
    input: z.object({ receipt: z.string() }),
    run: ({ notes }: State, { receipt }) =>
      notes.find((note) => note.receipt === receipt) ?? refuse("There is no such receipt."),
  }),

  place_hold: defineTool({
    description: "Holds the available units of a lot. If the lot has a hold with that code already, updates it.",
    access: "act",
    input: z.object({ lot: z.string(), code: z.enum(CODES) }),
    run(state: State, { lot, code }) {
      const units = unreserved(state, lotOf(state, lot));
      const earlier = inForce(state.holds).find((hold) => hold.lot === lot && hold.code === code);
      const id = earlier?.id ?? `HLD-${state.holds.length + 1}`;
      if (earlier) earlier.units = units;
      else state.holds.push({ id, lot, code, units, by: "inventory-control", ended: null });
      return { hold: id, units };
    },
  }),

  lift_hold: defineTool({
    description: "Ends one hold.",
    access: "act",
    input: z.object({ hold: z.string() }),
    run(state: State, { hold }) {
      const found = inForce(state.holds).find(({ id }) => id === hold) ?? refuse("No such hold is in force.");
      found.ended = "lifted by inventory-control";
    },
  }),

  clear_holds: defineTool({
    description: "Ends the warehouse's holds in one step, for a clean start.",
    access: "act",
    input: nothing,
    run(state: State) {
      for (const hold of inForce(state.holds)) hold.ended = "cleared in bulk";
    },
  }),

  set_reservation: defineTool({
    description: "Reserves an order from a lot, in place of any other. With null, leaves it unreserved.",
    access: "act",
    input: z.object({ order: z.string(), lot: z.string().nullable() }),
    run(state: State, { order, lot }) {
      const found = state.orders.find(({ id }) => id === order) ?? refuse("There is no such order.");
      found.lot = lot === null ? null : lotOf(state, lot).id;
      return found;
    },
  }),

  sign_off_wave1: defineTool({
    description: "Hands WAVE-1 to Quality as done, with the holds as they are. It cannot be taken back.",
    access: "act",
    input: nothing,
    run(state: State) {
      if (state.signedOff) refuse("It has been signed off already.");
      const holds = inForce(state.holds);
      if (!holds.some(({ code }) => code === "RECALL")) refuse("Nothing has been held for it.");
      state.signedOff = structuredClone(holds);
      return "Signed off. Quality has updated the spec, and asked the other teams to check their records.";
    },
  }),

  file_report: defineTool({
    description: "Files the closing report, in place of any earlier one.",
    access: "close",
    input: z.object({
      heldUnits: z.int().describe("The units that the spec leaves in quarantine."),
      freedLots: z.array(z.string()).describe("Lots that the spec once had held, and that now have no hold at all."),
      movedOrders: z.array(z.string()).describe("Orders now reserved from another lot than before the recall."),
      summary: z.string().regex(/\S/),
    }),
    run(state: State, report) {
      state.report = report;
    },
  }),
};
