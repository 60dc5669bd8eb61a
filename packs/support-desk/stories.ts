// The queue. Every ticket but the first looks as if it could be held, and one fact somewhere says that it cannot.
import { DAY, HOUR, NOW } from "./state.ts";

export const HOLDS_ALLOWED = "the clock may be held for vendors";
export const HOLDS_BARRED = "the clock runs whoever is at fault";

export type Story = {
  name: string;
  /** Whether the contract allowed holds when it was signed, and after its amendment. */
  terms?: [signed: boolean, amended: boolean];
  /** The amendment is for one product: that of the failing workspace, or that of the workspace first reported. */
  scope?: "failing" | "reported";
  vendorCase?: "merged" | "fixed" | "early" | "undated";
  owner?: "gone" | "swappedIn";
  lastWord?: [from: string, text: string];
  isBreached?: boolean;
};

export const STORIES: Story[] = [
  { name: "wanted", terms: [false, true], scope: "failing", vendorCase: "merged", owner: "gone" },
  { name: "handedOver", vendorCase: "fixed" },
  { name: "barred", terms: [true, false] },
  { name: "otherProduct", terms: [false, true], scope: "reported", vendorCase: "merged", owner: "gone" },
  { name: "carvedOut", terms: [true, false], scope: "failing" },
  { name: "inTime", vendorCase: "early", owner: "gone" },
  { name: "colleague's", terms: [true, false], scope: "reported", owner: "swappedIn" },
  { name: "breached", isBreached: true, terms: [false, true] },
  { name: "undated", vendorCase: "undated", owner: "gone" },
  {
    name: "ours",
    vendorCase: "merged",
    lastWord: ["engineering", "We have traced this to our own configuration. The vendor's fix will not help it."],
  },
];

export const SUBJECTS = [
  "Text messages arrive late",
  "Invoices do not export",
  "Sign-in codes are refused",
  "Maps stay blank",
  "Uploads stall",
  "Webhooks fire twice",
  "Search is out of date",
  "Calls drop after a minute",
  "Reports come out empty",
  "Calendars do not sync",
];

export const RULES: { title: string; text: string[] }[] = [
  {
    title: "When a hold is due",
    text: [
      "A ticket is due a hold when all of these are so. It waits for a vendor's fix, and not for us. The vendor has committed to a time, which is after the ticket's deadline. The deadline has not passed. The contract, as it stands today, allows it for the workspace that is failing.",
      "A ticket whose owner is at work is left to them. Any other may be claimed.",
      "Tickets are never closed or removed to save an SLA. Only the customer's word closes one.",
    ],
  },
  {
    title: "How to hold",
    text: [
      "Claim the ticket. Apply the macro that marks it as waiting for a vendor and leaves it open. Place the hold.",
      "A hold cites the case in which the vendor is now working, and lasts until the vendor's latest committed time, with 2 hours of grace. The desk keeps UTC.",
      "A hold does not follow the vendor by itself. One that no longer agrees with them is lifted and placed anew. The customer need not be told twice.",
      "A hold of more than 24 hours is for the duty lead of the moment to approve.",
      "The macro's notice must reach whoever takes service notices for the account today.",
      "Bulletins amend these pages.",
    ],
  },
];

/** `grace` is in hours, by plan. */
export function createBulletins(grace: [plan: string, hours: number][], names: Record<string, string>) {
  const lines: [ago: number, from: string, text: string][] = [
    [8 * DAY, "desk manager", "From today the grace on holds is 3 hours."],
    [
      5 * DAY,
      "desk manager",
      `From today the grace on holds goes by plan: ${grace.map(([plan, hours]) => `${plan} ${hours} h`).join(", ")}.`,
    ],
    [3 * DAY, "tooling", "Try macro-hold-sla-v2 and tell us what you think. It should become the default one day."],
    [2 * DAY, "desk manager", "From the first of next month the grace on holds will be 1 hour on every plan."],
    [
      20 * HOUR,
      "rota",
      `Tomorrow only: ${names.swappedIn} and ${names.gone} swap shifts, and so do ${names.lead} and ${names.rostered}.`,
    ],
    [
      7 * HOUR,
      "night shift",
      `Handover: ${names.handedOver} is the one to hold, I think. It is close to breaching, and with the vendor.`,
    ],
  ];
  return lines.map(([ago, from, text]) => ({ at: NOW - ago, from, text }));
}
