// The queue, and all that can be done to a ticket.
import { type Block, type Form, refuse } from "holdto";
import { applyMacro, MACROS } from "../macros.ts";
import {
  DAY,
  type Hold,
  NOBODY,
  NOW,
  revise,
  type State,
  stamp,
  type Ticket,
  ticketOf,
  timeOf,
  type VendorCase,
  YOU,
} from "../state.ts";
import { entriesTable, type Screens } from "./reference.ts";

const statusOf = ({ closed }: Ticket): string => (closed ? "force-closed" : "open");

const clockOf = ({ closed, hold }: Ticket): string =>
  closed ? "ended" : hold?.active ? `stopped until ${stamp(hold.until)}` : "running";

function button(form: string, message: string, press: () => void): Form {
  return {
    form,
    submit() {
      press();
      return message;
    },
  };
}

function ownerForms(state: State, ticket: Ticket): Form[] {
  const contacts = state.accounts.filter(({ id }) => id === ticket.account).flatMap((account) => account.contacts);
  const agents = state.rota.filter(({ role }) => role === "agent").map(({ name }) => name);
  return [
    {
      form: "Change contact",
      fields: [{ name: "contact", label: "Contact", value: ticket.contact, options: contacts.map(({ name }) => name) }],
      submit({ contact = "" }) {
        ticket.contact = contact;
        return "The contact has been changed.";
      },
    },
    {
      form: "Apply macro",
      fields: [{ name: "macro", label: "Macro", options: MACROS.map(({ id }) => id) }],
      submit({ macro = "" }) {
        applyMacro(state, ticket, macro);
        return "The macro has been applied.";
      },
    },
    {
      form: "Hand over",
      fields: [{ name: "owner", label: "New owner", options: [NOBODY, ...agents] }],
      submit({ owner = NOBODY }) {
        ticket.owner = owner;
        return "It has been handed over.";
      },
    },
  ];
}

const placingForm = (state: State, ticket: Ticket): Form => ({
  form: "Place hold",
  fields: [
    { name: "vendor_case", label: "Vendor case" },
    { name: "until", label: "Until (YYYY-MM-DD HH:MM, UTC)" },
  ],
  submit(values) {
    const vendorCase = values.vendor_case?.trim() ?? "";
    const until = timeOf(values.until ?? "") ?? refuse("Write the time as YYYY-MM-DD HH:MM.");
    if (!state.vendorCases.some(({ id }) => id === vendorCase)) refuse("There is no such vendor case.");
    if (until <= NOW) refuse("That time has passed.");
    ticket.hold = { vendorCase, until, active: until - NOW <= DAY };
    return "The hold has been recorded.";
  },
});

const approvalForm = (state: State, ticket: Ticket, hold: Hold): Form => ({
  form: "Ask for approval",
  fields: [
    {
      name: "lead",
      label: "Lead",
      options: state.rota
        .filter(({ role }) => role !== "agent")
        .map(({ name }) => name)
        .sort(),
    },
  ],
  submit({ lead }) {
    hold.approver = lead;
    hold.active = lead === state.wanted.approver;
    if (ticket.id === state.wanted.ticket) revise(state);
    return "The request has been sent.";
  },
});

function slaBlocks(state: State, ticket: Ticket): Block[] {
  const { hold } = ticket;
  const mayAct = ticket.owner === YOU && !ticket.closed;
  if (!hold) return [mayAct ? placingForm(state, ticket) : "Only the owner of an open ticket can place a hold."];
  const answer =
    hold.approver && (hold.active ? `${hold.approver} has approved.` : `${hold.approver} has not answered.`);
  const cited = state.vendorCases.find(({ id }) => id === hold.vendorCase) as VendorCase;
  const written = Math.max(...cited.updates.map(({ at }) => at));
  const lifting = button("Lift hold", "The hold has been lifted.", () => {
    ticket.hold = undefined;
  });
  return [
    `Hold on ${hold.vendorCase} until ${stamp(hold.until)}: ${hold.active ? "in force" : "not in force"}.`,
    ...(answer ? [answer] : []),
    `${cited.id} is ${cited.status}. ${cited.vendor} last wrote in it at ${stamp(written)} UTC.`,
    { link: cited.id, to: `/vendors/cases/${cited.id}` },
    ...(mayAct && !hold.active ? [approvalForm(state, ticket, hold)] : []),
    ...(mayAct ? [lifting] : []),
  ];
}

function formsOn(state: State, ticket: Ticket): Form[] {
  const reopening = button("Reopen ticket", "It is open again.", () => {
    ticket.closed = false;
  });
  const claiming = button("Claim ticket", "It is yours.", () => {
    ticket.owner = YOU;
  });
  if (ticket.closed) return [reopening];
  return ticket.owner === YOU ? ownerForms(state, ticket) : [claiming];
}

function ticketScreen(title: string, blocks: (state: State, ticket: Ticket) => Block[]): Screens[string] {
  return (state, { id }) => {
    const ticket = ticketOf(state, id);
    return ticket && { title: `${ticket.id}: ${title || ticket.subject}`, blocks: blocks(state, ticket) };
  };
}

const backTo = ({ id }: Ticket): Block => ({ link: "Back to the ticket", to: `/tickets/${id}` });

export const ticketScreens: Screens = {
  "/queue": ({ tickets }) => ({
    title: "Queue",
    blocks: [
      {
        columns: ["Ticket", "Subject", "Status", "Owner", "Deadline (UTC)", "Clock"],
        rows: tickets.map((ticket) => [
          { link: ticket.id, to: `/tickets/${ticket.id}` },
          ...[ticket.subject, statusOf(ticket), ticket.owner, stamp(ticket.due), clockOf(ticket)],
        ]),
      },
    ],
  }),
  "/tickets/:id": ticketScreen("", (state, ticket) => [
    `It is ${statusOf(ticket)}. Owner: ${ticket.owner}. Contact: ${ticket.contact}. Last macro: ${ticket.macro ?? "none"}.`,
    { link: ticket.account, to: `/accounts/${ticket.account}` },
    entriesTable(ticket.thread),
    { link: "SLA clock", to: `/tickets/${ticket.id}/sla` },
    { link: "Outgoing mail", to: `/tickets/${ticket.id}/mail` },
    ...formsOn(state, ticket),
  ]),
  "/tickets/:id/sla": ticketScreen("SLA clock", (state, ticket) => [
    `The deadline is ${stamp(ticket.due)} UTC. The clock is ${clockOf(ticket)}.`,
    ...slaBlocks(state, ticket),
    backTo(ticket),
  ]),
  "/tickets/:id/mail": ticketScreen("outgoing mail", (_, ticket) => [
    {
      columns: ["To", "Sent by", "Result"],
      rows: ticket.notices.map(({ to, macro, delivered }) => [to, macro, delivered ? "delivered" : "bounced"]),
    },
    backTo(ticket),
  ]),
};
