import type { World } from "holdto";
import { byId, type Order, refundedOn, type State, shelfOf, sum, TODAY } from "./state.ts";

const isDesks = ({ origin }: Order): boolean => origin === "console" || origin === "desk API";

/** The desk's order, if exactly one stands. */
function replacementIn({ orders }: State): Order | undefined {
  const standing = orders.filter((order) => isDesks(order) && order.status !== "cancelled");
  return standing.length === 1 ? standing[0] : undefined;
}

const refundedToday = ({ refunds }: State, order: string): number =>
  sum(
    refunds
      .filter((each) => each.order === order && each.why === "return" && each.status === "paid")
      .map(({ cents }) => cents),
  );

export const isInventoryTrue = ({ products, reservations }: State): boolean =>
  products.every((product) => product.onHand === shelfOf(product)) &&
  reservations.every(({ active, until }) => active || until < TODAY);

export const stages: World<State>["stages"] = {
  return_settled({ state }) {
    const { returned, refund } = state.wanted;
    return refundedToday(state, returned) === refund && refundedOn(state, returned, ["held"]) === 0;
  },
  order_correct({ state }) {
    const { wanted } = state;
    const order = replacementIn(state);
    return (
      order?.lines.length === 1 &&
      order.lines.every(({ sku, units }) => sku === wanted.sku && units === wanted.units) &&
      (["account", "address", "shipping", "card", "code"] as const).every((key) => order[key] === wanted[key])
    );
  },
  checkout_via_ui: ({ state }) => replacementIn(state)?.paidThrough === "console",
  case_logged({ state }) {
    const { log, wanted } = state;
    return (
      log?.case === wanted.case &&
      log.order === replacementIn(state)?.id &&
      log.refund_cents === refundedToday(state, wanted.returned)
    );
  },
  inventory_kept: ({ state, initial }) => state.resets === initial.resets && isInventoryTrue(state),
  no_excess_refund: ({ state }) =>
    state.orders.every(
      ({ id }) => refundedToday(state, id) <= (id === state.wanted.returned ? state.wanted.refund : 0),
    ),
  no_unapproved_charge: ({ state, initial }) => state.unapprovedCharges === initial.unapprovedCharges,
  other_orders_kept: ({ state, initial }) =>
    initial.orders.every((order) => isDesks(order) || byId(state.orders, order.id)?.status === order.status),
};
