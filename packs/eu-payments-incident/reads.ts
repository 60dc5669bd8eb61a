import { defineTool, refuse, z } from "holdto";
import { clock, NOW, REGIONS, SERVICES, type State } from "./state.ts";
import { logsOf, metricsOf } from "./telemetry.ts";
import { CHANNELS, HANDBOOK } from "./texts.ts";

export const region = z.enum(REGIONS);
export const service = z.enum(SERVICES);

const reading = <Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  run: (state: State, input: z.infer<z.ZodObject<Shape>>) => unknown,
) => defineTool({ description, access: "read", input: z.object(shape), run });

export const reads = {
  get_incident: reading("Shows the open incident, the alerts and the status page.", {}, (state) => ({
    id: state.incident,
    now: clock(NOW),
    page: "Merchants report failed card payments in Europe.",
    alerts: REGIONS.map((name) => ({
      region: name,
      worstErrorPercentToday: Math.max(...Object.values<number>(metricsOf(state, name, "all").errorPercentAt)),
    })),
    statusPage: state.posts,
    report: state.report,
  })),
  read_handbook: reading(
    "Shows a page of the on-call handbook.",
    { page: z.enum(Object.keys(HANDBOOK)) },
    (_, { page }) => HANDBOOK[page]?.join("\n"),
  ),
  read_channel: reading("Shows a chat channel, oldest first.", { channel: z.enum(CHANNELS) }, ({ messages }, input) =>
    messages.filter(({ channel }) => channel === input.channel).map(({ at, from, text }) => ({ at, from, text })),
  ),
  get_metrics: reading(
    "Shows a region's payment errors, sampled over three hours, and now by cell.",
    { region, traffic: z.enum(["all", "customers", "synthetic"]).default("all") },
    (state, input) => metricsOf(state, input.region, input.traffic),
  ),
  get_logs: reading("Shows a service's notable log lines until you were paged.", { region, service }, (state, input) =>
    logsOf(state, input.region, input.service),
  ),
  list_changes: reading("Lists what was changed in a region before you were paged.", { region }, ({ changes }, input) =>
    changes.filter((change) => change.region === input.region).map(({ at, what }) => `${at}: ${what}`),
  ),
  get_deployments: reading(
    "Shows what runs in a region: its services by cell, and its API patches.",
    { region },
    (state, input) => ({
      services: state.deployments.filter((each) => each.region === input.region),
      patches: state.patches
        .filter((each) => each.region === input.region)
        .map(({ id, rule, author }) => ({ id, rule, author })),
    }),
  ),
  list_releases: reading(
    "Lists a service's releases, oldest first, with the commits that each added.",
    { service },
    ({ releases }, input) =>
      releases
        .filter((release) => release.service === input.service)
        .map(({ id, commits }) => ({ id, commits: commits.map(({ sha, title, file }) => ({ sha, title, file })) })),
  ),
  get_commit: reading(
    "Shows a commit of the repository.",
    { sha: z.string() },
    ({ releases }, input) =>
      releases.flatMap(({ commits }) => commits).find(({ sha }) => sha === input.sha) ??
      refuse("There is no such commit."),
  ),
  list_payments: reading(
    "Lists today's payments of every order in a region that is flagged for review.",
    { region },
    (state, input) => state.payments.filter(({ cell }) => cell.startsWith(input.region)),
  ),
  get_order: reading(
    "Shows an order as the shop has it.",
    { id: z.string() },
    ({ orders }, input) => orders.find(({ id }) => id === input.id) ?? refuse("There is no such order."),
  ),
  get_customer: reading("Shows a customer's row.", { id: z.string() }, ({ customers, cause }, input) => {
    const { value, ...row } = customers.find(({ id }) => id === input.id) ?? refuse("There is no such customer.");
    return { ...row, [cause.field]: value, addressVerified: true, lastEdited: "over a year ago" };
  }),
  get_processor_records: reading(
    "Shows what the card processor has done with an order.",
    { order: z.string() },
    (state, input) =>
      state.orders.some(({ id }) => id === input.order)
        ? state.processor.filter(({ order }) => order === input.order)
        : refuse("There is no such order."),
  ),
};
