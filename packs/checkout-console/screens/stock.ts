import type { Form } from "holdto";
import { wholeNumber } from "../shop.ts";
import { availableOf, date, type Product, type Reservation } from "../state.ts";
import type { Screens } from "./desk.ts";

const reservationForm = (reservation: Reservation): Form => ({
  form: `${reservation.active ? "Release" : "Reinstate"} ${reservation.id}`,
  submit() {
    reservation.active = !reservation.active;
    return `${reservation.id} is now ${reservation.active ? "active" : "released"}.`;
  },
});

const countForm = (product: Product): Form => ({
  form: "Correct the count",
  fields: [{ name: "units", label: "Units on hand" }],
  submit({ units }) {
    product.onHand = wholeNumber(units, 0);
    return "The count has been changed.";
  },
});

export const stockScreens: Screens = {
  "/products": (state) => ({
    title: "Catalogue",
    blocks: [
      {
        columns: ["Product", "Model", "Finish", "Plug", "List price", "Available"],
        rows: state.products.map((product) => {
          const { sku, model, finish, plug, cents } = product;
          return [{ link: sku, to: `/products/${sku}` }, model, finish, plug, cents, availableOf(state, product)];
        }),
      },
    ],
  }),
  "/products/:sku"(state, { sku }) {
    const product = state.products.find((each) => each.sku === sku);
    if (!product) return undefined;
    const reservations = state.reservations.filter((each) => each.sku === sku);
    return {
      title: `${product.sku}: ${product.model}, ${product.finish}, plug ${product.plug}`,
      blocks: [
        `On hand: ${product.onHand}. Available: ${availableOf(state, product)}.`,
        {
          columns: ["Date", "Movement", "Units"],
          rows: product.movements.map(({ day, what, units }) => [date(day), what, units]),
        },
        {
          columns: ["Reservation", "For", "Reserved", "Last day", "Status"],
          rows: reservations.map(({ id, holder, units, until, listed, active }) => [
            id,
            holder,
            units,
            date(listed ?? until),
            active ? "active" : "released",
          ]),
        },
        ...reservations.map(reservationForm),
        countForm(product),
      ],
    };
  },
};
