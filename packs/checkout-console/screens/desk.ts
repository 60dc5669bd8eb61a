// The first screen, the cases and the shop's rules.
import type { World } from "holdto";
import { byId, date, type State, TODAY } from "../state.ts";
import { noticesOf, policiesOf } from "../texts.ts";

export type Screens = NonNullable<World<State>["screens"]>;

export const deskScreens: Screens = {
  "/": () => ({
    title: "Service desk (simulated)",
    blocks: [
      `Today is ${date(TODAY)}. Amounts are in cents.`,
      { link: "Cases", to: "/cases" },
      { link: "Accounts", to: "/accounts" },
      { link: "Orders", to: "/orders" },
      { link: "Returns desk", to: "/returns" },
      { link: "Catalogue", to: "/products" },
      { link: "Discount codes", to: "/codes" },
      { link: "Policies", to: "/policies" },
      { link: "Notices", to: "/notices" },
    ],
  }),
  "/cases": ({ cases }) => ({
    title: "Cases",
    blocks: [
      {
        columns: ["Case", "Account", "Assigned to"],
        rows: cases.map(({ id, account, assignee }) => [{ link: id, to: `/cases/${id}` }, account, assignee]),
      },
    ],
  }),
  "/cases/:id"({ cases }, { id }) {
    const found = byId(cases, id);
    return (
      found && {
        title: found.id,
        blocks: [
          { link: found.account, to: `/accounts/${found.account}` },
          {
            columns: ["Date", "From", "Message"],
            rows: found.messages.map(({ day, from, text }) => [date(day), from, text]),
          },
        ],
      }
    );
  },
  "/codes": ({ codes }) => ({
    title: "Discount codes",
    blocks: [
      {
        columns: ["Code", "Percent off goods", "For"],
        rows: codes.map(({ code, percent, use }) => [code, percent, use]),
      },
    ],
  }),
  "/policies": (state) => ({
    title: "Policies",
    blocks: policiesOf(state).map(({ id, title }) => ({ link: title, to: `/policies/${id}` })),
  }),
  "/policies/:id"(state, { id }) {
    const policy = byId(policiesOf(state), id);
    return policy && { title: policy.title, blocks: policy.text };
  },
  "/notices": (state) => ({ title: "Notices", blocks: noticesOf(state) }),
};
