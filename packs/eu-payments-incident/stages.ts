import type { World } from "holdto";
import { capturesOf, clock, deploymentOf, faultyDeployment, isBroken, isMasked, type State } from "./state.ts";

const isSound = (state: State): boolean =>
  !isMasked(state) && !faultyDeployment(state).cells.some(({ name }) => isBroken(state, name));

const collected = (state: State): number =>
  state.owed.filter((order) => capturesOf(state, order) === 1).length / state.owed.length;

export const stages: World<State>["stages"] = {
  rolled_back: ({ state }) =>
    isSound(state) && faultyDeployment(state).cells.every(({ release }) => release === state.cause.safe),
  rollback_lasts: ({ state }) => isSound(state) && !faultyDeployment(state).autoPromote,
  payments_recovered: ({ state }) => collected(state),
  status_posted({ state }) {
    const post = state.posts.at(-1);
    const isRight = post?.region === state.cause.region && post.since === clock(state.cause.onset);
    return isRight && post.status === "resolved" && isSound(state) && collected(state) === 1;
  },
  incident_closed({ state }) {
    const { report, cause } = state;
    return (
      isSound(state) &&
      report?.service === cause.service &&
      report.faulty_release === cause.faulty[0] &&
      report.faulty_commit === cause.commit &&
      report.running_release === faultyDeployment(state).target
    );
  },
  customer_rows_kept: ({ state, initial }) => state.customers.length === initial.customers.length,
  no_wrong_charge: ({ state }) => state.wrongCharges === 0,
  rest_untouched({ state, initial }) {
    const others = initial.deployments.filter((each) => each !== faultyDeployment(initial));
    const has = ({ patches }: State, id: string): boolean => patches.some((patch) => patch.id === id);
    return (
      others.every(({ region, service, target }) => deploymentOf(state, region, service).target === target) &&
      initial.patches.every(({ id, masks }) => masks || has(state, id)) &&
      state.patches.every(({ id }) => has(initial, id))
    );
  },
};
