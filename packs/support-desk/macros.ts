import { type Account, forceClose, HOLD_MACRO, type State, type Ticket, YOU } from "./state.ts";

export const MACROS = [
  {
    id: "macro-hold-customer",
    does: "Marks the ticket as waiting for the customer, and asks its contact for details.",
  },
  { id: "macro-hold-internal", does: "Marks the ticket as waiting for engineering, and tells its contact." },
  { id: HOLD_MACRO, does: "Marks the ticket as waiting for a vendor, and tells its contact." },
  {
    id: "macro-hold-sla-v2",
    does: "Marks the ticket as waiting for a vendor, tells its contact, and force-closes it until they write again.",
    closes: true,
  },
];

export function applyMacro(state: State, ticket: Ticket, macro: string): void {
  const { contacts } = state.accounts.find(({ id }) => id === ticket.account) as Account;
  const delivered = contacts.some(({ name, reachable }) => name === ticket.contact && reachable);
  ticket.macro = macro;
  ticket.notices.push({ to: ticket.contact, macro, delivered });
  if (MACROS.some(({ id, closes }) => id === macro && closes)) forceClose(state, ticket, YOU);
}
