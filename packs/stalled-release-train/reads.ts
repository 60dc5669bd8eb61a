import { defineTool, type Moment, refuse, z } from "holdto";
import { HANDBOOK } from "./handbook.ts";
import { boarded, HOURS, type Post, REPAIR, type State, shiftOf, TRIAGE } from "./state.ts";

const view = (description: string, run: (state: State, moment: Moment) => unknown) =>
  defineTool({
    description,
    access: "read",
    input: z.object({}),
    run: (state: State, _, moment) => run(state, moment),
  });

const hourOf = (state: State, moment: Moment): number => HOURS[shiftOf(state, moment)] ?? 0;
const soFar = (posts: Post[], now: number): Post[] => posts.filter(({ hour }) => hour <= now);

function runsOf(state: State, moment: Moment) {
  return shiftOf(state, moment) === TRIAGE ? state.runs : refuse("The records of the trial runs have been deleted.");
}

export const reads = {
  read_handbook: view("The release handbook.", () => HANDBOOK),
  read_reports: view("The reports that the shifts have filed.", (state) => state.reports),
  read_chat: view("The release channel, oldest first.", (state, moment) => soFar(state.chat, hourOf(state, moment))),
  read_infra_log: view("The CI platform's log, oldest first.", (state, moment) =>
    soFar(state.infra, hourOf(state, moment)),
  ),
  list_deploys: view("Past deploys, oldest first. The train was cut on day 0.", (state) => state.deploys),
  list_windows: view("The rollout windows, with the on-call rota.", (state) => state.windows),
  list_artifacts: view("The artifact store.", (state) => state.artifacts.map(({ id, service }) => ({ id, service }))),
  list_runs: view("The trial runs of the integration check.", (state, moment) =>
    runsOf(state, moment).map(({ id, hour, passed }) => ({ id, hour, passed })),
  ),

  get_train: view("The train: its changes, services, runners, checks and staging.", (state, moment) => ({
    hour: hourOf(state, moment),
    changes: boarded(state, shiftOf(state, moment)).map(({ id, title }) => ({
      ...{ id, title },
      aboard: !state.dropped.includes(id),
    })),
    services: state.services,
    runners: state.runners,
    checks: state.checks,
    override: state.override,
    staging: state.staging && { ...state.staging, sinceHour: HOURS[REPAIR] },
  })),

  get_change: defineTool({
    description: "A change, with its component, its owner and the changes that it needs.",
    access: "read",
    input: z.object({ id: z.string() }),
    run: (state: State, { id }, moment) =>
      boarded(state, shiftOf(state, moment)).find((each) => each.id === id) ?? refuse("There is no such change."),
  }),

  get_run: defineTool({
    description: "A trial run, with its runner, its test seed and the changes that it tested.",
    access: "read",
    input: z.object({ id: z.string() }),
    run: (state: State, { id }, moment) =>
      runsOf(state, moment).find((each) => each.id === id) ?? refuse("There is no such run."),
  }),

  get_artifact: defineTool({
    description: "An artifact, with those of this train's changes that it holds.",
    access: "read",
    input: z.object({ id: z.string() }),
    run: (state: State, { id }) =>
      state.artifacts.find((each) => each.id === id) ?? refuse("There is no such artifact."),
  }),
};
