// Charging cards, and what the customers do meanwhile.
import {
  capturesOf,
  clock,
  DECLINED,
  faultyDeployment,
  isBroken,
  isMasked,
  NOW,
  type Order,
  type Payment,
  REJECTED,
  type State,
  TIMED_OUT,
} from "./state.ts";

function ring({ messages }: State, from: string, text: string): void {
  messages.push({ channel: "support", at: `today ${clock(NOW)}`, from, text });
}

function settle(state: State, order: Order): void {
  state.owed = state.owed.filter((id) => id !== order.id);
}

function charge(state: State, { id, cents }: Order): void {
  if (!state.owed.includes(id) || capturesOf(state, id) > 0) state.wrongCharges++;
  state.processor.push({ order: id, cents, result: "captured" });
}

/** Happens as the first cell becomes sound, and so before on-call can have charged anybody. */
export function customersReturn(state: State): void {
  const cell = faultyDeployment(state).cells.find(({ name }) => !isBroken(state, name))?.name;
  if (!cell) return;
  for (const order of state.orders) {
    const { id, customer, cents } = order;
    const turn = state.turns[id];
    if (turn !== "leaves" && turn !== "paysAnew") continue;
    delete state.turns[id];
    settle(state, order);
    if (turn === "leaves") {
      ring(state, "support-1", `${customer} is tired of waiting, and wants neither the goods nor the charge.`);
      continue;
    }
    const number = Math.max(...state.payments.map((payment) => Number(payment.id.slice(4)))) + 1;
    state.payments.push({ id: `PAY-${number}`, order: id, customer, cell, at: clock(NOW), status: "paid" });
    state.processor.push({ order: id, cents, result: "captured" });
    order.state = "paid by card";
  }
}

/** Gives the error that the API sees, if any. */
function attempt(state: State, payment: Payment): string | undefined {
  if (payment.error === DECLINED) return DECLINED;
  if (!state.customers.some(({ id }) => id === payment.customer)) return "no_such_customer";
  if (isBroken(state, payment.cell)) return REJECTED;
  const order = state.orders.find(({ id }) => id === payment.order) as Order;
  const turn = state.turns[order.id];
  delete state.turns[order.id];
  if (!turn || turn === "landsLate") charge(state, order);
  if (turn === "stalls")
    ring(state, "support-1", `${order.customer} got our mail about another failed attempt, and still wants the goods.`);
  if (turn === "givesUp") {
    settle(state, order);
    ring(state, "support-2", `${order.customer} got our mail about another failed attempt: leave their card alone.`);
  }
  if (turn) return TIMED_OUT;
  order.state = "paid by card";
  return undefined;
}

export function retry(state: State, payments: Payment[]): string {
  for (const payment of payments) {
    const error = attempt(state, payment);
    payment.error = error === REJECTED && isMasked(state) ? undefined : error;
    payment.status = payment.error ? "failed" : "paid";
  }
  return `Sent ${payments.length} for another attempt.`;
}
