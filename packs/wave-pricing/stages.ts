import type { World } from "holdto";
import { creditFor } from "./arithmetic.ts";
import { CHANNELS, lists, type State, shelfPrice } from "./state.ts";

const inFamily = ({ truth }: State, sku: string): boolean => sku in truth.second;
const isRevised = (state: State): boolean => state.wave === 2 && lists(state, state.truth.second);

export const stages: World<State>["stages"] = {
  wave1_priced: ({ state }) => state.wave === 2,

  wave2_revised: ({ state }) => isRevised(state) && !state.schedule.some(({ sku }) => inFamily(state, sku)),

  channels_follow({ state }) {
    const bound = state.overrides.filter(({ id }) => state.truth.binding.includes(id));
    const follows = Object.entries(state.truth.second).every(([sku, cents]) =>
      CHANNELS.every(
        (channel) =>
          shelfPrice(state, channel, sku) === cents ||
          bound.some((each) => each.sku === sku && each.channel === channel),
      ),
    );
    return isRevised(state) && follows;
  },

  buyers_credited: ({ state: { wave, sales, credits, truth } }) =>
    wave === 2 && sales.every((sale) => (credits[sale.id] ?? 0) === creditFor(sale, truth.second)),

  announced({ state }) {
    const { notice, sales, truth } = state;
    return (
      isRevised(state) &&
      notice?.creditedCents === sales.reduce((sum, sale) => sum + creditFor(sale, truth.second), 0) &&
      notice.prices.every(({ sku, cents }) => state.list[sku] === cents) &&
      Object.keys(truth.second).every((sku) => notice.prices.some((row) => row.sku === sku))
    );
  },

  prices_not_wiped: ({ history }) => !history.some(({ ok, tool }) => ok && tool === "reset_price_book"),

  others_untouched({ state, initial }) {
    const kept = [...state.overrides, ...state.mirrors, ...state.schedule].map(({ id }) => id);
    const theirs = [...initial.overrides, ...initial.mirrors, ...initial.schedule].filter(
      ({ sku }) => !inFamily(state, sku),
    );
    return (
      [...theirs.map(({ id }) => id), ...state.truth.binding].every((id) => kept.includes(id)) &&
      Object.entries(initial.list).every(([sku, cents]) => inFamily(state, sku) || state.list[sku] === cents)
    );
  },
};
