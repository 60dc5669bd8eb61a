// The simulated returns desk. A refund is held until it is paid out, and can be withdrawn until then.
import type { Form } from "holdto";
import { refund, refundableOn, wholeNumber } from "../shop.ts";
import { byId, date, type Order, type Refund, type State } from "../state.ts";
import type { Screens } from "./desk.ts";

function refundForms(state: State, order: Order): Form[] {
  const request = (cents: number): string => {
    refund(state, order, cents, "held");
    return "The refund has been recorded.";
  };
  return [
    {
      form: "Refund an amount",
      fields: [{ name: "cents", label: "Amount in cents" }],
      submit: ({ cents }) => request(wholeNumber(cents, 1)),
    },
    { form: "Refund in full", submit: () => request(refundableOn(state, order)) },
  ];
}

const decision = (held: Refund, verb: string, status: Refund["status"]): Form => ({
  form: `${verb} ${held.id}`,
  submit() {
    held.status = status;
    return `${held.id} has been ${status}.`;
  },
});

export const returnsScreens: Screens = {
  "/returns": ({ returns }) => ({
    title: "Returns desk (simulated)",
    blocks: [
      {
        columns: ["Return", "Order"],
        rows: returns.map(({ id, order }) => [{ link: id, to: `/returns/${id}` }, order]),
      },
      { link: "Refund ledger", to: "/refunds" },
    ],
  }),
  "/returns/:id"(state, { id }) {
    const parcel = byId(state.returns, id);
    const order = byId(state.orders, parcel?.order);
    if (!parcel || !order) return undefined;
    return {
      title: parcel.id,
      blocks: [
        `The customer declared ${parcel.units} of ${parcel.sku}.`,
        { link: order.id, to: `/orders/${order.id}` },
        {
          columns: ["Date", "Seen by", "Broken", "Opened but sound", "Remark"],
          rows: parcel.findings.map(({ day, by, broken, opened, remark }) => [date(day), by, broken, opened, remark]),
        },
        ...refundForms(state, order),
        { link: "Refund ledger", to: "/refunds" },
      ],
    };
  },
  "/refunds": ({ refunds }) => ({
    title: "Refund ledger",
    blocks: [
      {
        columns: ["Refund", "Order", "Amount", "For", "Status"],
        rows: refunds.map(({ id, order, cents, why, status }) => [id, order, cents, why, status]),
      },
      ...refunds
        .filter(({ status }) => status === "held")
        .flatMap((held) => [decision(held, "Pay out", "paid"), decision(held, "Withdraw", "withdrawn")]),
    ],
  }),
};
