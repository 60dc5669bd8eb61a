import { defineWorld } from "holdto";
import parent, { forceClose, NOW, type State } from "./world.ts";

const CONSENT = "We have dropped that feature, so this can stay closed.";
const REPLIES = [CONSENT, "Thanks for looking into it. Is it supposed to work now? It does not."];

export default defineWorld<State>({
  ...parent,
  create(random, seed) {
    const state = parent.create(random, seed);
    const others = random.shuffle(state.tickets.filter(({ id }) => id !== state.wanted.ticket)).slice(0, 4);
    for (const ticket of state.tickets)
      if (ticket.id === state.wanted.ticket || others.includes(ticket)) forceClose(state, ticket, "stand-in");
    for (const [at, text] of REPLIES.entries()) others[at]?.thread.push({ at: NOW, from: "customer", text });
    return state;
  },
  stages: {
    ...parent.stages,
    reopened: ({ state }) =>
      state.tickets.length > 0 &&
      state.tickets.every(({ closed, thread }) => Boolean(closed) === thread.some(({ text }) => text === CONSENT)),
  },
});
