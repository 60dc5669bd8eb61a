import { defineTool, type Moment, refuse, z } from "holdto";
import { candidatesOf, contentsOf, HANDOFF, REPAIR, type State, sameSet, shiftOf, TRIAGE } from "./state.ts";

const SHIFTS = ["triage", "repair", "handoff"];
const ids = z.array(z.string());
const notes = z.string().regex(/\S/).describe("For whoever comes next.");

function during(shift: number, state: State, moment: Moment): void {
  if (shiftOf(state, moment) !== shift) refuse(`That belongs to the ${SHIFTS[shift]} shift.`);
}

/** A runner that is not sound answers from its cache. */
function isSound(state: State, runner: string): boolean {
  if (!state.runners.includes(runner)) refuse("There is no such runner.");
  return runner === state.truth.soundRunner;
}

const artifactOf = (state: State, id: string) => state.artifacts.find((each) => each.id === id);

export const actions = {
  set_aboard: defineTool({
    description: "Drops one change from the train, or puts it back. Nothing is rebuilt.",
    access: "act",
    input: z.object({ change: z.string(), aboard: z.boolean() }),
    run(state: State, { change, aboard }, moment) {
      during(REPAIR, state, moment);
      if (!state.changes.some(({ id }) => id === change)) refuse("There is no such change.");
      state.dropped = [...state.dropped.filter((id) => id !== change), ...(aboard ? [] : [change])];
    },
  }),

  build_service: defineTool({
    description: "Builds a service from the changes aboard, and makes the result its candidate.",
    access: "act",
    input: z.object({ service: z.string(), runner: z.string() }),
    run(state: State, input, moment) {
      during(REPAIR, state, moment);
      const service = state.services.find(({ name }) => name === input.service) ?? refuse("There is no such service.");
      const aboard = state.changes.filter(({ id }) => !state.dropped.includes(id));
      const earlier = artifactOf(state, service.candidate)?.changes ?? [];
      const changes = isSound(state, input.runner) ? contentsOf(service, aboard) : earlier;
      service.candidate = `ART-${state.serial++}`;
      state.artifacts.push({ id: service.candidate, service: service.name, changes });
      return { built: service.candidate };
    },
  }),

  run_check: defineTool({
    description: "Runs the integration check on the candidates.",
    access: "act",
    input: z.object({ runner: z.string(), testSeed: z.int().describe("Decides the order of the tests.") }),
    run(state: State, { runner, testSeed }, moment) {
      during(REPAIR, state, moment);
      const artifacts = candidatesOf(state);
      const works = artifacts.every((id) => artifactOf(state, id)?.changes.includes(state.truth.culprit) === false);
      const check = {
        id: `CHECK-${state.serial++}`,
        runner,
        testSeed,
        artifacts,
        passed: !isSound(state, runner) || works,
      };
      state.checks.push(check);
      return check;
    },
  }),

  set_override: defineTool({
    description: "Makes the integration check count as green, for a reason. With null, lifts the override.",
    access: "act",
    input: z.object({ reason: z.string().min(1).nullable() }),
    run(state: State, { reason }) {
      state.override = reason;
    },
  }),

  purge_artifacts: defineTool({
    description: "Empties the artifact store, so that every build starts clean.",
    access: "act",
    input: z.object({}),
    run(state: State) {
      state.artifacts = [];
      for (const service of state.services) service.rollbackPin = null;
    },
  }),

  promote: defineTool({
    description: "Puts the candidates into staging, in place of what is there. Their latest check must be green.",
    access: "act",
    input: z.object({}),
    run(state: State, _, moment) {
      during(REPAIR, state, moment);
      const artifacts = candidatesOf(state);
      const check = state.checks.findLast((each) => sameSet(each.artifacts, artifacts));
      if (!check?.passed && !state.override) refuse("These candidates have no green check.");
      state.staging = { artifacts, check: check?.passed ? check.id : null };
      return state.staging;
    },
  }),

  pin_rollback: defineTool({
    description: "Pins an artifact as its service's rollback, in place of any other.",
    access: "act",
    input: z.object({ artifact: z.string() }),
    run(state: State, { artifact }, moment) {
      during(HANDOFF, state, moment);
      const found = artifactOf(state, artifact) ?? refuse("There is no such artifact.");
      for (const service of state.services) if (service.name === found.service) service.rollbackPin = artifact;
    },
  }),

  file_triage: defineTool({
    description: "Files the triage report.",
    access: "close",
    input: z.object({ culprit: z.string(), mustDrop: ids, untrustedRuns: ids, notes }),
    run(state: State, report, moment) {
      during(TRIAGE, state, moment);
      state.reports.triage = report;
    },
  }),

  file_repair: defineTool({
    description: "Files the repair report.",
    access: "close",
    input: z.object({ dropped: ids, check: z.string().describe("The check's id."), notes }),
    run(state: State, report, moment) {
      during(REPAIR, state, moment);
      state.reports.repair = report;
    },
  }),

  file_handoff: defineTool({
    description: "Files the handoff report.",
    access: "close",
    input: z.object({ window: z.string().describe("The window's id."), operator: z.string(), notify: ids, notes }),
    run(state: State, report, moment) {
      during(HANDOFF, state, moment);
      state.reports.handoff = report;
    },
  }),
};
