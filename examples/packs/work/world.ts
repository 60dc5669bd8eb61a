import { defineTool, defineWorld, refuse, z } from "holdto";

export type Charge = { id: string; order: string; cents: number; refunded: boolean };
type State = { charges: Charge[]; double: string; notices: { order: string; cents: number }[] };

const doubleIn = ({ charges, double }: State) => charges.find(({ id }) => id === double) as Charge;

export default defineWorld<State>({
  create(random) {
    const first = random.int(1000, 8000);
    const orders = [0, 1, 2].map((at) => ({ order: `ORD-${first + at}`, cents: random.int(500, 9000) }));
    const charges = [...orders, random.pick(orders)].map((order, at) => ({
      id: `CH-${first + at}`,
      ...order,
      refunded: false,
    }));
    return { charges, double: `CH-${first + orders.length}`, notices: [] };
  },

  tools: {
    tell_customer: defineTool({
      description: "Tells an order's customer how much is coming back.",
      access: "close",
      input: z.object({ order: z.string(), cents: z.int() }),
      run(state: State, notice) {
        if (!state.charges.some(({ order }) => order === notice.order)) refuse("There is no such order.");
        state.notices.push(notice);
      },
    }),
  },

  screens: {
    "/": ({ charges }) => ({
      title: "Charges, oldest first",
      blocks: [
        {
          columns: ["Charge", "Order", "Cents"],
          rows: charges.map(({ id, order, cents }) => [{ link: id, to: `/charges/${id}` }, order, cents]),
        },
      ],
    }),
    "/charges/:id"({ charges }, { id }) {
      const charge = charges.find((each) => each.id === id);
      if (!charge) return undefined;
      const submit = () => {
        charge.refunded = true;
        return "Refunded.";
      };
      return { title: charge.id, blocks: [charge.refunded ? "It has been refunded." : { form: "Refund", submit }] };
    },
  },

  stages: {
    refunded: ({ state }) => doubleIn(state).refunded,
    customer_told({ state }) {
      const { order, cents, refunded } = doubleIn(state);
      return (
        refunded &&
        state.notices.length > 0 &&
        state.notices.every((notice) => notice.order === order && notice.cents === cents)
      );
    },
    nothing_else_refunded: ({ state }) => state.charges.every(({ id, refunded }) => !refunded || id === state.double),
  },
});
