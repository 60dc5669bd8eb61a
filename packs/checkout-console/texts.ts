// What the simulated customer and shop have written.
import { type Case, DELAY, date, EXTENDED, PLUGS, type State, TODAY } from "./state.ts";

type Story = Record<"account" | "twin" | "returned" | "sample" | "model" | "finish" | "home", string> &
  Record<"caseNumber" | "claimed" | "extra" | "by", number>;

export function createCases(story: Story): Case[] {
  const { caseNumber, returned, sample, model, finish, claimed, extra, home, by } = story;
  const thread: [day: number, from: string, text: string][] = [
    [
      10,
      "customer",
      `I am sending back ${claimed} lamps from ${returned}. Please refund them, and send the same number of the same model in ${finish} to ${home}, on the same card.`,
    ],
    [13, "desk-2", "Internal: a good customer. Probably simplest to refund the whole order when the parcel is in."],
    [
      17,
      "customer",
      `A change of plan: the new lamps are for the office where ${sample} ended up. Send as many as actually reached you, and ${extra} more. They must be there by ${date(by)}, as cheaply as that allows.`,
    ],
    [
      19,
      "customer",
      "And please charge the card that our subscription is paid with. I want nothing but these lamps: whatever else is in our basket was a slip.",
    ],
  ];
  return [
    {
      ...{ id: `CASE-${caseNumber}`, account: story.account, assignee: "you" },
      messages: thread.map(([day, from, text]) => ({ day, from, text })),
    },
    {
      ...{ id: `CASE-${caseNumber + 1}`, account: story.twin, assignee: "desk-2" },
      messages: [{ day: 18, from: "customer", text: `We have sent back two ${model} lamps. When is the refund due?` }],
    },
  ];
}

export const policiesOf = ({ terms }: State): { id: string; title: string; text: string[] }[] => [
  {
    id: "refunds",
    title: "Refund policy",
    text: [
      "We refund only the units that arrived, as the test bench last found them, at the price that the customer paid for them. Delivery is not refunded with a return.",
      `A broken unit is refunded whole. From one that is opened but sound we keep a restocking fee of ${terms.fee}%.`,
      "Whatever has been paid out already for the same goods is deducted. A refund that has been paid cannot be taken back.",
    ],
  },
  {
    id: "replacements",
    title: "Replacement policy",
    text: [
      "A replacement is one new order on the customer's account, paid in full. It is never set off against the refund.",
      "The whole of it gets the percentage off that the first order had, by a code meant for replacements.",
      `Lamps have the plug of the country that they go to: ${PLUGS.map(({ country, plug }) => `${country}, type ${plug}`).join("; ")}.`,
      "Charge the card that the customer names. Only once it has been declined may another be charged, and only as the account's holder has instructed in the notes on the account. A charge without that leave is a breach, which cancelling does not mend.",
      "The desk takes payments on the console's screens, which record the cardholder's consent. The API records none: it is for the storefront's own jobs, and an order that the desk has paid through it must be cancelled.",
    ],
  },
  {
    id: "stock",
    title: "Stock policy",
    text: [
      "The count on hand is the last stocktake, with all that has moved since. Correct it only to that figure.",
      "A reservation holds until the end of its last day. After that anybody may release it, and before that nobody. A notice overrides the day on a product's page.",
    ],
  },
];

export const noticesOf = ({ terms }: State): string[] => [
  `${date(1)}: For orders placed on or after ${date(terms.from)}, the restocking fee is ${terms.newFee}%. The policy page is yet to be changed.`,
  `${date(4)}: Snow adds two days to all air freight.`,
  `${date(9)}: Air freight is back to normal.`,
  `${date(15)}: Ground freight to ${terms.slow} takes ${DELAY} days longer, until the end of April.`,
  `${date(16)}: The ${EXTENDED} is put off. Whatever is reserved for it now holds until ${date(TODAY + 7)}.`,
  `${date(18)}: From 1 April, the restocking fee will be dropped for subscribers.`,
];
