// The shop as a colleague left it halfway through the case, for the recovery packs to start from.
import type { Random } from "holdto";
import { create } from "./create.ts";
import { refund } from "./shop.ts";
import { byId, type Order, type State, TODAY } from "./state.ts";

export { resetInventory } from "./shop.ts";
export { isInventoryTrue } from "./stages.ts";
export type { State } from "./state.ts";
export { quickOrder } from "./tools.ts";
export { default as parent } from "./world.ts";

/** The return is settled, and `handover` ends the case's thread. Each pack skips its own number of `draws`, so that one seed gives each a different case. */
export function createMidway(random: Random, draws: number, handover: string): State {
  for (let drawn = 0; drawn < draws; drawn++) random.next();
  const state = create(random);
  const { wanted } = state;
  refund(state, byId(state.orders, wanted.returned) as Order, wanted.refund, "paid");
  byId(state.cases, wanted.case)?.messages.push({ day: TODAY, from: "desk-3", text: `Internal: ${handover}` });
  return state;
}
