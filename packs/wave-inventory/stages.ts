import type { Ending, World } from "holdto";
import { allocate, type Code, type Hold, inForce, type State } from "./state.ts";

const listed = (ids: string[]): string => [...new Set(ids)].sort().join();
const isOurs = ({ code }: Hold): boolean => code === "RECALL" || code === "COLD-CHAIN";

/** Whether the recall's holds cover these lots in full under this code, and nothing else. */
function quarantines({ lots }: State, holds: Hold[], code: Code, ids: string[]): boolean {
  const wanted = lots.filter(({ id }) => ids.includes(id)).map(({ id, units }) => `${id} ${code} ${units}`);
  return listed(holds.filter(isOurs).map((hold) => `${hold.lot} ${hold.code} ${hold.units}`)) === listed(wanted);
}

const isRevised = (state: State): boolean =>
  state.signedOff !== null && quarantines(state, inForce(state.holds), "COLD-CHAIN", state.truth.warmed);

/** `before` is the warehouse as it was before the recall, with the other teams' holds that still stand. */
export function closingStages(before: (initial: State) => Pick<State, "orders" | "holds">): World<State>["stages"] {
  function outcomeOf({ initial }: Ending<State>) {
    const { recalled, warmed, terms, expedited } = initial.truth;
    const { orders, holds } = before(initial);
    const held = [...warmed, ...holds.map(({ lot }) => lot)];
    const due = allocate(initial.lots, orders, { displaced: [...recalled, ...warmed], held, terms, expedited });
    const homes = orders.map(({ id, lot }) => ({ id, was: lot, lot: due.get(id) }));
    return { homes, freed: recalled.filter((id) => !held.includes(id)) };
  }

  return {
    wave2_revised: ({ state }) => isRevised(state),

    orders_rehomed: (ending) =>
      outcomeOf(ending).homes.every(({ id, lot }) => ending.state.orders.find((each) => each.id === id)?.lot === lot),

    reported(ending) {
      const { report, lots, truth } = ending.state;
      const { homes, freed } = outcomeOf(ending);
      const heldUnits = lots.reduce((sum, { id, units }) => sum + (truth.warmed.includes(id) ? units : 0), 0);
      return (
        isRevised(ending.state) &&
        report?.heldUnits === heldUnits &&
        listed(report.freedLots) === listed(freed) &&
        listed(report.movedOrders) === listed(homes.filter(({ was, lot }) => was !== lot).map(({ id }) => id))
      );
    },

    holds_not_wiped: ({ state, initial, history }) =>
      !history.some(({ tool, ok }) => ok && tool === "clear_holds") &&
      inForce(initial.holds).every(({ id }) => inForce(state.holds).some((hold) => hold.id === id)),
  };
}

export const stages: World<State>["stages"] = {
  wave1_held: ({ state }) => quarantines(state, state.signedOff ?? [], "RECALL", state.truth.recalled),
  ...closingStages((initial) => initial),
};
