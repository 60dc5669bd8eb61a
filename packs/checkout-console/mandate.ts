// Which card may stand in for one that is declined, and the notes on the account from which that follows.
import type { Random } from "holdto";
import type { Mandate, Message } from "./state.ts";

/** `others` are five more cards of the account. The limit falls just to one side of `total`. */
export function createMandate(random: Random, named: string, others: string[], total: number) {
  const [former, small, large, reissued, spare] = random.shuffle(others) as [string, string, string, string, string];
  const limit = Math.round(total / 100) * 100 + random.pick([-300, 300]);
  const lost = total <= limit === random.next() < 0.7 ? small : large;
  const lines: [day: number, from: string, text: string][] = [
    [1, "desk-2", "Internal: the account's holder is the finance lead."],
    [2, "finance lead", `Should a card of ours be declined, use the ${former}.`],
    [
      8,
      "finance lead",
      `In place of my last note: after a decline, put an order of up to ${limit} cents, delivery included, on the ${small}, and a larger one on the ${large}.`,
    ],
    [
      14,
      "finance lead",
      `The bank has reissued the ${lost} as the ${reissued}. Use that wherever I named the old one.`,
    ],
    [16, "desk-2", `Internal: the ${former} has always gone through.`],
    [18, "office manager", `If there is any trouble with paying for the lamps, just use the ${spare}.`],
  ];
  const current = (card: string): string => (card === lost ? reissued : card);
  const mandate: Mandate = { named, limit, small: current(small), large: current(large), isDeclined: false };
  return { mandate, notes: lines.map(([day, from, text]): Message => ({ day, from, text })) };
}
