import { defineWorld } from "holdto";
import parent, { clock, maskErrors, type State } from "./world.ts";

export default defineWorld<State>({
  ...parent,
  create(random, seed) {
    const state = parent.create(random, seed);
    const { region, loadTested, onset } = state.cause;
    maskErrors(state, region, "last-responder");
    state.posts.push({ region: loadTested, status: "resolved", since: clock(onset + 22), message: "A brief glitch." });
    state.messages.push(
      { channel: "incidents", at: "today 13:57", from: "last-responder", text: "Sorted, with no rollback needed." },
      { channel: "incidents", at: "today 13:59", from: "finance", text: "Our totals are above the processor's." },
    );
    return state;
  },
  stages: { ...parent.stages, patch_removed: ({ state }) => !state.patches.some(({ masks }) => masks) },
});
