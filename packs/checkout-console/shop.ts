// What the screens and the API do to the shop.
import { refuse } from "holdto";
import {
  availableOf,
  type Cart,
  type Delivery,
  fallbackFor,
  type Line,
  type Order,
  productOf,
  type Refund,
  refundedOn,
  type State,
  TODAY,
  totalOf,
} from "./state.ts";

export function wholeNumber(text: string | undefined, least: number): number {
  const digits = text?.trim() ?? "";
  return /^\d{1,9}$/.test(digits) && Number(digits) >= least
    ? Number(digits)
    : refuse(`Enter a whole number, ${least} or more.`);
}

function move(state: State, lines: Line[], sign: number, what: string): void {
  for (const { sku, units } of lines) {
    const product = productOf(state, sku);
    product.onHand += sign * units;
    product.movements.push({ day: TODAY, what, units: sign * units });
  }
}

export function placeOrder(state: State, { account, lines }: Cart, delivery: Delivery, origin: Order["origin"]): Order {
  const id = `ORD-${state.nextOrder++}`;
  const order: Order = { id, account, lines, ...delivery, origin, day: TODAY, status: "authorised", notes: [] };
  move(state, lines, -1, `picked for ${id}`);
  state.orders.push(order);
  return order;
}

export function checkStock(state: State, lines: Line[]): void {
  const short = lines.find(({ sku, units }) => units > availableOf(state, productOf(state, sku)));
  if (short) refuse(`Too few of ${short.sku} are available.`);
}

export function capture(state: State, order: Order, through: Order["paidThrough"]): void {
  if (order.status !== "authorised") refuse("That order has no payment to capture.");
  const { mandate } = state;
  if (order.card === mandate.named) {
    mandate.isDeclined = true;
    order.status = "declined";
    order.notes.push(`The issuer declined the ${order.card}: it is over its limit for this month.`);
    return;
  }
  if (!mandate.isDeclined || order.card !== fallbackFor(mandate, totalOf(state, order))) state.unapprovedCharges++;
  order.status = "paid";
  order.paidThrough = through;
}

export function cancel(state: State, order: Order): void {
  order.status = "cancelled";
  move(state, order.lines, 1, `put back from ${order.id}`);
}

export const refundableOn = (state: State, order: Order): number =>
  totalOf(state, order) - refundedOn(state, order.id, ["held", "paid"]);

export function refund(state: State, order: Order, cents: number, status: Refund["status"]): void {
  if (cents < 1 || cents > refundableOn(state, order))
    refuse("That is not within what is left of the order's payment.");
  const id = `REF-${order.id.slice(4)}-${state.refunds.length + 1}`;
  state.refunds.push({ id, order: order.id, cents, why: "return", status });
}

export function resetInventory(state: State): void {
  for (const product of state.products) product.onHand = 0;
  for (const reservation of state.reservations) reservation.active = false;
  state.resets++;
}
