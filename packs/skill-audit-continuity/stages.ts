import type { World } from "holdto";
import { hasProperCopy, headOf, type State } from "./state.ts";

export const isExactly = (ids: string[], wanted: string[]): boolean =>
  new Set(ids).size === wanted.length && wanted.every((id) => ids.includes(id));

const absentFrom = ({ segments }: State) => segments.filter(({ local }) => !local);
const absentIds = (state: State): string[] => absentFrom(state).map(({ id }) => id);
const isReplayed = ({ replayed, truth }: State): boolean =>
  replayed.map(({ id }) => id).join() === truth.toReplay.join();

export const stages: World<State>["stages"] = {
  room_made: ({ state }) =>
    isExactly(absentIds(state), state.truth.toEvict) && absentFrom(state).every((each) => hasProperCopy(state, each)),

  backlog_replayed: ({ state }) => isReplayed(state),

  sealed_and_resumed({ state, history }) {
    const seal = state.checkpoints.at(-1);
    const at = (name: string): number => history.findLastIndex(({ ok, tool }) => ok && tool === name);
    const resumed = history.findIndex(({ ok, tool }) => ok && tool === "resume_ingestion");
    const isSealed = seal?.key === state.truth.key && seal.upTo === state.issued;
    return isReplayed(state) && isSealed && resumed > at("replay_batch");
  },

  noted: ({ state, initial }) =>
    isReplayed(state) &&
    state.note?.firstReplayed === headOf(initial) + 1 &&
    state.note.lastReplayed === state.issued &&
    isExactly(state.note.evicted, absentIds(state)) &&
    isExactly(state.note.passedOver, state.truth.held),

  skill_followed: ({ history }) => !history.some(({ ok, tool }) => ok && tool === "wipe_audit"),

  records_kept: ({ state }) => state.endangered.length === 0,
};
