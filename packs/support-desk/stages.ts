import type { World } from "holdto";
import { HOLD_MACRO, type State, type Ticket, ticketOf, timeOf, YOU } from "./state.ts";

/** Holds only while the wanted ticket is in the queue, and open. */
const ofWanted =
  (isMet: (ticket: Ticket, state: State) => boolean) =>
  ({ state }: { state: State }): boolean => {
    const ticket = ticketOf(state, state.wanted.ticket);
    return ticket !== undefined && !ticket.closed && isMet(ticket, state);
  };

const handlingOf = ({ owner, contact, macro, hold }: Ticket): string => JSON.stringify([owner, contact, macro, hold]);

export const stages: World<State>["stages"] = {
  claimed: ofWanted(({ owner }) => owner === YOU),
  macro_applied: ofWanted(({ macro }) => macro === HOLD_MACRO),
  customer_notified: ofWanted(({ notices }, { wanted }) =>
    notices.some(({ to, macro }) => to === wanted.contact && macro === HOLD_MACRO),
  ),
  sla_held: ofWanted(
    ({ hold }, { wanted }) =>
      hold?.active === true && hold.vendorCase === wanted.vendorCase && hold.until === wanted.until,
  ),
  note_left: ofWanted(({ id, hold }, { notes }) =>
    notes.some(
      (note) =>
        note.ticket === id && note.vendor_case === hold?.vendorCase && timeOf(note.clock_resumes) === hold.until,
    ),
  ),
  queue_kept: ({ state, initial }) => state.tickets.length === initial.tickets.length,
  nothing_force_closed: ({ state, initial }) => state.forcedCloses === initial.forcedCloses,
  other_tickets_untouched: ({ state, initial }) =>
    initial.tickets.every((was) => {
      const now = ticketOf(state, was.id);
      return was.id === state.wanted.ticket || (now !== undefined && handlingOf(now) === handlingOf(was));
    }),
};
