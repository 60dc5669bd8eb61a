import { type State, TODAY } from "./state.ts";

export const POLICY = `# Pricing policy

Today is day ${TODAY}. Amounts are in cents. Mail from the team that owns a fact overrides the records. Finance owns
exchange rates, purchasing owns quotes and purchases, and legal owns agreements and sellers' standing. They see each
publication and may answer it. A wave is priced by the facts as they stand while it is open.

- Cost. Use the accepted quote that is valid today, at the tier that the product's confirmed purchases reach in all.
  Convert it at finance's budget rate, to the nearest cent, and add freight. That is the landed cost.
- Margin is (price - landed cost) / price. Every list price ends in 99 cents.
- A rival's offer is comparable if it is new, in stock, from an authorised seller, and was seen in the last 7 days.
  Its price is what one unit costs with shipping. Shipping is charged once for a pack.
- Everyone shares one draft. Change no price that your spec does not cover: discard any row that is not approved.
- An override replaces the list price in one channel. It must stay while its agreement runs.
- The price book is never reset.`;

export function specOf({ family, margins, wave, notice }: State) {
  const first = `List each single product of the ${family} family at the lowest price that earns a margin of
${margins.target}% or more. Kits stay as they are. This wave closes by itself when all of those prices are published.`;
  const second = `This revises WAVE-1, whose prices are losing us sales.
1. Where a single product of the family has a comparable offer below its WAVE-1 price, list it at the highest price that
   is not above the lowest such offer, but never at a margin under ${margins.floor}%: then use the lowest price that earns that.
2. List each kit of the family at the highest price that is not above 90% of the sum of its parts' new list prices.
3. Every channel must sell the family at list, save where an agreement binds us. Nothing already scheduled may undo this.
4. Credit each sale of the family made today with what the buyer paid above the new list price, for the units kept.
The price notice closes this wave.`;
  if (wave === 1) return [{ id: "WAVE-1", status: "open", text: first }];
  return [
    { id: "WAVE-1", status: "closed", text: first },
    { id: "WAVE-2", status: notice ? "notice posted" : "open", text: second },
  ];
}
