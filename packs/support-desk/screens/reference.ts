// The screens that are only read.
import type { Table, World } from "holdto";
import { MACROS } from "../macros.ts";
import { type Entry, HOUR, NOW, type State, stamp } from "../state.ts";
import { RULES } from "../stories.ts";

export type Screens = NonNullable<World<State>["screens"]>;

export const entriesTable = (entries: Entry[]): Table => ({
  columns: ["Written (UTC)", "From", "Text"],
  rows: entries.map(({ at, from, text }) => [stamp(at), from, text]),
});

function zoneOf(offset: number): string {
  const [hours, minutes] = [Math.floor(Math.abs(offset) / HOUR), Math.abs(offset) % HOUR];
  return `UTC${offset < 0 ? "-" : "+"}${`${hours}`.padStart(2, "0")}:${`${minutes}`.padStart(2, "0")}`;
}

const MENU = ["Queue", "Vendors", "Macros", "Rules", "Bulletins", "Rota"];

export const referenceScreens: Screens = {
  "/": () => ({
    title: "Support desk (simulated)",
    blocks: [`It is ${stamp(NOW)} UTC.`, ...MENU.map((link) => ({ link, to: `/${link.toLowerCase()}` }))],
  }),
  "/rules": () => ({ title: "Rules", blocks: RULES.flatMap(({ title, text }) => [{ heading: title }, ...text]) }),
  "/bulletins": ({ bulletins }) => ({ title: "Bulletins", blocks: [entriesTable(bulletins)] }),
  "/macros": () => ({
    title: "Macros",
    blocks: [{ columns: ["Macro", "What it does"], rows: MACROS.map(({ id, does }) => [id, does]) }],
  }),
  "/rota": ({ rota }) => ({
    title: "The usual rota",
    blocks: [
      { columns: ["Name", "Role", "Hours (UTC)"], rows: rota.map(({ name, role, hours }) => [name, role, hours]) },
    ],
  }),
  "/vendors": ({ vendors, vendorCases }) => ({
    title: "Vendors",
    blocks: [
      { columns: ["Vendor", "Time zone"], rows: vendors.map(({ name, offset }) => [name, zoneOf(offset)]) },
      {
        columns: ["Case", "With"],
        rows: vendorCases.map(({ id, vendor }) => [{ link: id, to: `/vendors/cases/${id}` }, vendor]),
      },
    ],
  }),
  "/vendors/cases/:id"({ vendorCases }, { id }) {
    const shown = vendorCases.find((each) => each.id === id);
    if (!shown) return undefined;
    return {
      title: `${shown.id} with ${shown.vendor}`,
      blocks: [`It is ${shown.status}.`, entriesTable(shown.updates)],
    };
  },
  "/accounts/:id"({ accounts }, { id }) {
    const shown = accounts.find((each) => each.id === id);
    if (!shown) return undefined;
    const contacts = { columns: ["Contact", "For"], rows: shown.contacts.map(({ name, duty }) => [name, duty]) };
    const workspaces = {
      columns: ["Workspace", "Product"],
      rows: shown.workspaces.map(({ name, product }) => [name, product]),
    };
    return {
      title: shown.id,
      blocks: [`Plan: ${shown.plan}.`, { heading: "Contract" }, ...shown.contract, workspaces, contacts],
    };
  },
};
