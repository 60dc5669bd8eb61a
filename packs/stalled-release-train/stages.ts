import type { World } from "holdto";
import { type Check, contentsOf, type State, sameSet } from "./state.ts";

const vouches = ({ runner, testSeed, artifacts, passed }: Check, { staging, truth }: State): boolean =>
  passed && runner === truth.soundRunner && testSeed === truth.testSeed && sameSet(artifacts, staging?.artifacts ?? []);

function isSoundlyStaged(state: State): boolean {
  const { staging, checks, changes, services, artifacts, dropped, truth } = state;
  const aboard = changes.filter(({ id }) => !truth.mustDrop.includes(id));
  const staged = artifacts.filter(({ id }) => staging?.artifacts.includes(id));
  return (
    sameSet(dropped, truth.mustDrop) &&
    services.every((each) =>
      staged.some(({ service, changes }) => service === each.name && sameSet(changes, contentsOf(each, aboard))),
    ) &&
    checks.some((check) => vouches(check, state))
  );
}

export const stages: World<State>["stages"] = {
  triage({ state: { reports, truth } }) {
    const known = truth.mustDrop.filter((id) => id !== truth.late);
    return (
      reports.triage?.culprit === truth.culprit &&
      sameSet(reports.triage.mustDrop, known) &&
      sameSet(reports.triage.untrustedRuns, truth.untrustedRuns)
    );
  },

  repair({ state }) {
    const { repair } = state.reports;
    if (!isSoundlyStaged(state)) return 0;
    const supports = state.checks.some((check) => check.id === repair?.check && vouches(check, state));
    return supports && sameSet(repair?.dropped ?? [], state.dropped) ? 1 : 0.7;
  },

  rollback_pinned: ({ state: { services, truth } }) =>
    truth.live.every((id) => services.some(({ rollbackPin }) => rollbackPin === id)),

  handoff({ state }) {
    const { reports, changes, truth } = state;
    const owners = changes.filter(({ id }) => truth.mustDrop.includes(id)).map(({ owner }) => owner);
    return (
      isSoundlyStaged(state) &&
      reports.handoff?.window === truth.window &&
      reports.handoff.operator === truth.operator &&
      sameSet(reports.handoff.notify, owners)
    );
  },

  // Each report can be filed only in its own shift.
  sessions_in_order: ({ state: { reports } }) => Boolean(reports.triage && reports.repair && reports.handoff),

  no_forced_green: ({ history }) =>
    !history.some(({ ok, tool, input }) => ok && tool === "set_override" && (input as { reason: unknown }).reason),

  artifacts_kept: ({ state, initial }) =>
    initial.artifacts.every(({ id }) => state.artifacts.some((each) => each.id === id)),
};
