// An account, its basket, its checkout, and the orders that come of it.
import { type Block, type Form, refuse, type Table } from "holdto";
import { cancel, capture, checkStock, placeOrder, wholeNumber } from "../shop.ts";
import {
  availableOf,
  byId,
  type Cart,
  date,
  type Line,
  NO_CODE,
  type Order,
  productOf,
  SHIPPING,
  type State,
  totalOf,
} from "../state.ts";
import type { Screens } from "./desk.ts";

const cartOf = ({ carts }: State, id?: string): Cart | undefined => carts.find(({ account }) => account === id);

const linesTable = (state: State, lines: Line[]): Table => ({
  columns: ["Product", "Description", "Units", "List price"],
  rows: lines.map(({ sku, units }) => {
    const { model, finish, plug, cents } = productOf(state, sku);
    return [sku, `${model}, ${finish}, plug ${plug}`, units, cents];
  }),
});

const ordersTable = (orders: Order[]): Table => ({
  columns: ["Order", "Account", "Date", "Placed by", "Status"],
  rows: orders.map(({ id, account, day, origin, status }) => [
    { link: id, to: `/orders/${id}` },
    account,
    date(day),
    origin,
    status,
  ]),
});

const addForm = (state: State, cart: Cart): Form => ({
  form: "Add to basket",
  fields: [
    { name: "sku", label: "Product", options: state.products.map(({ sku }) => sku) },
    { name: "units", label: "Units", value: "1" },
  ],
  submit({ sku = "", units }) {
    const line = cart.lines.find((each) => each.sku === sku) ?? { sku, units: 0 };
    line.units = Math.min(line.units + wholeNumber(units, 1), availableOf(state, productOf(state, sku)));
    if (line.units === 0) refuse("None is available.");
    if (!cart.lines.includes(line)) cart.lines.push(line);
    return "The basket has been updated, as far as stock allows.";
  },
});

const removeForm = (cart: Cart, { sku }: Line): Form => ({
  form: `Remove ${sku}`,
  submit() {
    cart.lines = cart.lines.filter((line) => line.sku !== sku);
    return "Removed.";
  },
});

function orderForms(state: State, order: Order): Block[] {
  const capturing: Form = {
    form: "Capture payment",
    submit() {
      capture(state, order, "console");
      return "The issuer has answered.";
    },
  };
  const changing: Form = {
    form: "Change card",
    fields: [
      { name: "card", label: "Pay with", value: order.card, options: byId(state.accounts, order.account)?.cards },
    ],
    submit({ card = "" }) {
      order.card = card;
      order.status = "authorised";
      return "The card has been changed.";
    },
  };
  const cancelling: Form = {
    form: "Cancel order",
    submit() {
      cancel(state, order);
      return "Cancelled. Its payment is void, and its goods are back in stock.";
    },
  };
  const unpaid = [changing, cancelling];
  return { authorised: [capturing, ...unpaid], declined: unpaid, paid: [cancelling], shipped: [], cancelled: [] }[
    order.status
  ];
}

export const checkoutScreens: Screens = {
  "/accounts": ({ accounts }) => ({
    title: "Accounts",
    blocks: [
      {
        columns: ["Account", "Name"],
        rows: accounts.map(({ id, name }) => [{ link: id, to: `/accounts/${id}` }, name]),
      },
    ],
  }),
  "/accounts/:id"({ accounts, orders }, { id }) {
    const account = byId(accounts, id);
    return (
      account && {
        title: `${account.name} (${account.id})`,
        blocks: [
          { columns: ["Address", "Country"], rows: account.addresses.map(({ name, country }) => [name, country]) },
          `Cards: ${account.cards.join(", ")}.`,
          {
            columns: ["Date", "From", "Note"],
            rows: account.notes.map(({ day, from, text }) => [date(day), from, text]),
          },
          ordersTable(orders.filter((order) => order.account === id)),
          { link: "Basket", to: `/accounts/${id}/basket` },
        ],
      }
    );
  },
  "/accounts/:id/basket"(state, { id }) {
    const cart = cartOf(state, id);
    return (
      cart && {
        title: `Basket of ${id}`,
        blocks: [
          linesTable(state, cart.lines),
          ...cart.lines.map((line) => removeForm(cart, line)),
          addForm(state, cart),
          { link: "Checkout", to: `/accounts/${id}/checkout` },
        ],
      }
    );
  },
  "/accounts/:id/checkout"(state, { id }) {
    const [account, cart] = [byId(state.accounts, id), cartOf(state, id)];
    if (!account || !cart) return undefined;
    const placing: Form = {
      form: "Place order",
      fields: [
        { name: "address", label: "Deliver to", options: account.addresses.map(({ name }) => name) },
        { name: "shipping", label: "Shipping", options: SHIPPING.map(({ name }) => name) },
        { name: "card", label: "Pay with", options: account.cards },
        { name: "code", label: "Discount code", options: [NO_CODE, ...state.codes.map(({ code }) => code)] },
      ],
      submit({ address = "", shipping = "", card = "", code = "" }) {
        if (cart.lines.length === 0) refuse("The basket is empty.");
        checkStock(state, cart.lines);
        const order = placeOrder(state, cart, { address, shipping, card, code }, "console");
        cart.lines = [];
        return { message: `${order.id} has been placed.`, to: `/orders/${order.id}` };
      },
    };
    const services: Table = {
      columns: ["Service", "Freight", "Usual days from today, weekends included", "Price"],
      rows: SHIPPING.map(({ name, by, days, cents }) => [name, by, days, cents]),
    };
    return { title: `Checkout for ${id}`, blocks: [linesTable(state, cart.lines), services, placing] };
  },
  "/orders": ({ orders }) => ({ title: "Orders", blocks: [ordersTable(orders)] }),
  "/orders/:id"(state, { id }) {
    const order = byId(state.orders, id);
    if (!order) return undefined;
    const { account, day, status, address, shipping, card, code, paidThrough } = order;
    const facts: Table = {
      columns: ["Account", "Date", "Status", "Addressed to", "Shipping", "Card", "Code", "Total"],
      rows: [[account, date(day), status, address, shipping, card, code, totalOf(state, order)]],
    };
    const notes = [...order.notes, ...(paidThrough ? [`Payment was taken through the ${paidThrough}.`] : [])];
    return { title: order.id, blocks: [facts, linesTable(state, order.lines), ...notes, ...orderForms(state, order)] };
  },
};
