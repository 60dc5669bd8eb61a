// The failing region's payments. Whether one is still owed shows only in its order, at the processor, or in the chat.
import type { Random } from "holdto";
import type { Fault } from "./repository.ts";
import {
  type Cause,
  CELLS,
  type Customer,
  clock,
  DECLINED,
  type Payment,
  REJECTED,
  type State,
  type Turn,
} from "./state.ts";

const TURNS: Turn[] = ["leaves", "paysAnew", "stalls", "landsLate", "givesUp"];
const OWED = ["plain", "triedTwice", "voided", "changedMind", ...TURNS] as const;
const NOT_OWED = ["paidAgain", "transfer", "cancelled", "captured", "withdrawn", "declined", "fine", "fine"] as const;
type Story = (typeof OWED)[number] | (typeof NOT_OWED)[number];
type Ledger = Pick<State, "customers" | "orders" | "payments" | "processor" | "owed" | "turns">;

const ORDER_STATES: Partial<Record<Story, string>> = {
  paidAgain: "paid by card",
  fine: "paid by card",
  transfer: "paid by bank transfer",
  cancelled: "cancelled",
};
const AT_PROCESSOR: Partial<Record<Story, "captured" | "voided" | "declined">> = {
  paidAgain: "captured",
  fine: "captured",
  captured: "captured",
  voided: "voided",
  declined: "declined",
};

export function createLedger(random: Random, { region, onset }: Cause, fault: Fault) {
  const ledger: Ledger = { customers: [], orders: [], payments: [], processor: [], owed: [], turns: {} };
  const callers = { withdrawn: "", changedMind: "" };
  const [firstOrder, firstCustomer] = [random.int(20_000, 80_000), random.int(1000, 8000)];
  let number = random.int(100_000, 800_000);
  const opening: Story = "plain";
  const stories = [opening, ...random.shuffle([...OWED, ...NOT_OWED])];

  for (const [at, story] of stories.entries()) {
    const [order, customer] = [`ORD-${firstOrder + at * 3}`, `CUS-${firstCustomer + ((at * 37) % 101)}`];
    const cents = random.int(900, 48_000);
    const isRejected = story !== "fine" && story !== "declined";
    const attempt = (later: number, outcome: Pick<Payment, "status" | "error">): void => {
      number += random.int(1, 40);
      const cell = `${region}-${CELLS[at % CELLS.length]}`;
      ledger.payments.push({
        id: `PAY-${number}`,
        order,
        customer,
        cell,
        at: clock(onset + at * 3 + later),
        ...outcome,
      });
    };
    ledger.customers.push({ id: customer, region, value: isRejected ? random.pick(fault.values) : "SIM 100" });
    ledger.orders.push({ id: order, customer, cents, state: ORDER_STATES[story] ?? "awaiting payment" });
    if (story === "fine") attempt(0, { status: "paid" });
    else attempt(0, { status: "failed", error: isRejected ? REJECTED : DECLINED });
    if (story === "triedTwice") attempt(14, { status: "failed", error: REJECTED });
    if (story === "paidAgain") attempt(9, { status: "paid" });
    const result = AT_PROCESSOR[story];
    if (result) ledger.processor.push({ order, cents, result });
    if (OWED.some((each) => each === story)) ledger.owed.push(order);
    const turn = TURNS.find((each) => each === story);
    if (turn) ledger.turns[order] = turn;
    if (story === "withdrawn" || story === "changedMind") callers[story] = customer;
  }
  ledger.payments.sort((a, b) => a.at.localeCompare(b.at));
  const rejections = ledger.payments
    .filter(({ error }) => error === REJECTED)
    .map(({ id, at, cell, customer }) => {
      const { value } = ledger.customers.find((each) => each.id === customer) as Customer;
      return { at, payment: id, cell, customer, value };
    });
  return { ledger: { ...ledger, rejections }, callers };
}
