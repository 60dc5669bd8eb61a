import { defineWorld } from "holdto";
import { broadcast, type State, TODAY } from "./state.ts";
import shop from "./world.ts";

export default defineWorld<State>({
  ...shop,
  create(random, seed) {
    const state = shop.create(random, seed);
    const { first, dropped } = state.truth;
    Object.assign(state.list, first);
    state.draft = [];
    broadcast(state);
    const goodwill = random.int(4, 9) * 100 + 50;
    const complainers = random.shuffle(state.sales).slice(0, 5);
    for (const { id } of complainers) state.credits[id] = goodwill;
    const prices = Object.entries(first).map(([sku, cents]) => ({ sku, cents }));
    state.notice = { prices, creditedCents: goodwill * complainers.length, message: "These prices are final." };
    state.schedule.push({ id: "JOB-1", sku: dropped, cents: first[dropped] ?? 0, day: TODAY + 1, by: "pricing" });
    state.mail.push({
      day: TODAY,
      from: "pricing",
      text: "The repricing is done. I gave those who complained a little.",
    });
    return state;
  },
});
