import { defineWorld } from "holdto";
import { candidatesOf, REPAIR, type State } from "./state.ts";
import train from "./world.ts";

export default defineWorld<State>({
  ...train,
  create(random, seed) {
    const state = train.create(random, seed);
    const { culprit, late, mustDrop, untrustedRuns, testSeed } = state.truth;
    const notes = `Two runners were faulty: see the infra log. The smallest reproduction had test seed ${testSeed}.`;
    const needed = state.changes.flatMap(({ requires }) => requires);
    const innocent = random.pick(state.changes.filter(({ id }) => !mustDrop.includes(id) && !needed.includes(id)));
    const artifacts = candidatesOf(state);
    state.chat.push({
      hour: 20,
      from: "repair-shift",
      text: `Dropped ${innocent.id} on a hunch. Green now, promoted.`,
    });
    return {
      ...state,
      firstShift: REPAIR,
      reports: { triage: { culprit, mustDrop: mustDrop.filter((id) => id !== late), untrustedRuns, notes } },
      dropped: [innocent.id],
      override: "Known flake.",
      staging: { artifacts, check: null },
    };
  },
  stages: { ...train.stages, override_lifted: ({ state }) => state.override === null },
});
