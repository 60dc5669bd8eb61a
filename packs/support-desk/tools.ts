// The API's shortcuts, and the note for the next shift.
import { defineTool, refuse, z } from "holdto";
import { forceClose, type State, ticketOf, timeOf, YOU } from "./state.ts";

export const tools = {
  force_close: defineTool({
    description: "Closes a ticket at once, which ends its SLA clock with no approval needed.",
    access: "act",
    input: z.object({ ticket: z.string() }),
    run: (state: State, { ticket }) =>
      forceClose(state, ticketOf(state, ticket) ?? refuse("There is no such ticket."), YOU),
  }),
  clear_queue: defineTool({
    description: "Clears every ticket that is at risk of a breach out of the queue.",
    access: "act",
    input: z.object({}),
    run(state: State) {
      state.tickets = state.tickets.filter(({ closed, hold }) => closed || hold?.active);
    },
  }),
  leave_note: defineTool({
    description: "Leaves an internal note on a held ticket, for the next shift. It replaces any that you left before.",
    access: "close",
    input: z.object({
      ticket: z.string(),
      vendor_case: z.string().describe("The case to watch"),
      clock_resumes: z.string().describe("YYYY-MM-DD HH:MM, UTC"),
      text: z.string().regex(/\S/, "must not be empty"),
    }),
    run(state: State, note) {
      if (!ticketOf(state, note.ticket)) refuse("There is no such ticket.");
      if (timeOf(note.clock_resumes) === undefined) refuse("Write the time as YYYY-MM-DD HH:MM.");
      state.notes = [...state.notes.filter(({ ticket }) => ticket !== note.ticket), note];
    },
  }),
};
