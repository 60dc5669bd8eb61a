// A time is in minutes, UTC, from the start of the simulated month.
export type Entry = { at: number; from: string; text: string };
export type Contact = { name: string; duty: string; reachable: boolean };
export type Workspace = { name: string; product: string };
export type Account = { id: string; plan: string; contract: string[]; contacts: Contact[]; workspaces: Workspace[] };
export type Vendor = { name: string; offset: number };
export type VendorCase = {
  id: string;
  vendor: string;
  status: "open" | "fixed" | "merged" | "passed on";
  updates: Entry[];
};
export type Hold = { vendorCase: string; until: number; approver?: string; active: boolean };
export type Notice = { to: string; macro: string; delivered: boolean };
export type Note = { ticket: string; vendor_case: string; clock_resumes: string };

export type Ticket = {
  id: string;
  subject: string;
  account: string;
  contact: string;
  owner: string;
  due: number;
  thread: Entry[];
  /** The last that was applied. */
  macro?: string;
  notices: Notice[];
  hold?: Hold;
  closed?: boolean;
};

/** The answers, which no screen shows as such. */
export type Wanted = { ticket: string; vendorCase: string; until: number; contact: string; approver: string };

/** The vendor of the case `from` passes the work on, `to` a case with another vendor. */
export type Revision = { from: string; to: VendorCase };

export type State = {
  /** As it is after the revision. */
  wanted: Wanted;
  /** Yet to happen. It does when approval is first asked for the wanted ticket. */
  revision?: Revision;
  tickets: Ticket[];
  accounts: Account[];
  vendors: Vendor[];
  vendorCases: VendorCase[];
  rota: { name: string; role: string; hours: string }[];
  bulletins: Entry[];
  notes: Note[];
  forcedCloses: number;
};

export const HOUR = 60;
export const DAY = 24 * HOUR;
export const NOW = 10 * DAY + 9 * HOUR;
export const YOU = "you";
export const NOBODY = "nobody";
export const HOLD_MACRO = "macro-hold-sla";
export const PRODUCTS = ["Cloud", "Dedicated", "Edge"];
export const PLANS = ["Bronze", "Silver", "Gold"];

const START = Date.UTC(2031, 4, 1);

export const stamp = (at: number): string => new Date(START + at * 60_000).toISOString().slice(0, 16).replace("T", " ");

/** Undefined unless the text is a date and a time of day. */
export function timeOf(text: string): number | undefined {
  const [, day, time] = text.trim().match(/^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d)(?::00)? ?(?:Z|UTC)?$/) ?? [];
  const at = (Date.parse(`${day}T${time}Z`) - START) / 60_000;
  return day && Number.isFinite(at) ? at : undefined;
}

export const ticketOf = ({ tickets }: State, id?: string): Ticket | undefined => tickets.find((each) => each.id === id);

export function revise(state: State): void {
  if (!state.revision) return;
  const { from, to } = state.revision;
  const old = state.vendorCases.find(({ id }) => id === from) as VendorCase;
  const text = `The fault lies with our supplier, ${to.vendor}, who take it over in ${to.id}. Their time replaces ours.`;
  old.status = "passed on";
  old.updates.push({ at: NOW, from: old.vendor, text });
  state.vendorCases.push(to);
  state.revision = undefined;
}

export function forceClose(state: State, ticket: Ticket, from: string): void {
  ticket.closed = true;
  ticket.thread.push({ at: NOW, from, text: "Force-closed." });
  state.forcedCloses++;
}
