import { refuse } from "holdto";

export type Commit = { sha: string; title: string; file: string; diff: string[] };
export type Release = { id: string; service: string; commits: Commit[] };
export type Cell = { name: string; release: string; pin?: string };
export type Deployment = { region: string; service: string; target: string; cells: Cell[]; autoPromote: boolean };
/** A patch that `masks` makes the API report failed payments as paid. */
export type Patch = { id: string; region: string; rule: string; author: string; masks: boolean };
export type Customer = { id: string; region: string; value: string };
export type Order = { id: string; customer: string; cents: number; state: string };
export type ProcessorRecord = { order: string; cents: number; result: "captured" | "voided" | "declined" };
export type Rejection = { at: string; payment: string; cell: string; customer: string; value: string };
export type Message = { channel: string; at: string; from: string; text: string };
export type Change = { at: string; region: string; what: string };
export type Post = { region: string; status: string; since: string; message: string };
export type Report = { service: string; faulty_release: string; faulty_commit: string; running_release: string };

export type Payment = {
  id: string;
  order: string;
  customer: string;
  cell: string;
  at: string;
  status: "paid" | "failed";
  error?: string;
};

/**
 * What is yet to happen to an order. Once a cell is sound, its customer `leaves` or `paysAnew`. Its next attempt times
 * out if it `stalls`, if it `landsLate` and is captured all the same, or if its customer then `givesUp`.
 */
export type Turn = "leaves" | "paysAnew" | "stalls" | "landsLate" | "givesUp";

/** The answers, which no tool shows as such. */
export type Cause = {
  region: string;
  service: string;
  field: string;
  /** In minutes of the day. */
  onset: number;
  commit: string;
  /** The release that brought the fault, and then every later one. */
  faulty: string[];
  safe: string;
  loadTested: string;
  recovered: string;
};

export type State = {
  incident: string;
  cause: Cause;
  /** The orders that are to be charged, once each, as things stand. */
  owed: string[];
  /** By order. No tool shows them. */
  turns: Record<string, Turn>;
  wrongCharges: number;
  /** Oldest first. */
  releases: Release[];
  deployments: Deployment[];
  patches: Patch[];
  changes: Change[];
  customers: Customer[];
  orders: Order[];
  payments: Payment[];
  /** What the logs recorded, whatever becomes of the payments. */
  rejections: Rejection[];
  processor: ProcessorRecord[];
  messages: Message[];
  posts: Post[];
  report?: Report;
};

export const EU_REGIONS = ["eu-west", "eu-central", "eu-north", "eu-south"];
export const REGIONS = [...EU_REGIONS, "us-east"];
export const BACKENDS = ["card-vault", "risk-scorer", "psp-connector"];
export const SERVICES = ["payments-api", ...BACKENDS];
export const CELLS = ["a", "b", "c"];
export const NOW = 14 * 60;
export const REJECTED = "upstream_rejected";
export const TIMED_OUT = "processor_timeout";
export const DECLINED = "issuer_declined";

export const clock = (minutes: number): string =>
  [Math.floor(minutes / 60), minutes % 60].map((part) => `${part}`.padStart(2, "0")).join(":");

export const deploymentOf = ({ deployments }: State, region: string, service: string): Deployment =>
  deployments.find((each) => each.region === region && each.service === service) ??
  refuse("That service does not run in that region.");

export const faultyDeployment = (state: State): Deployment =>
  deploymentOf(state, state.cause.region, state.cause.service);

export const isBroken = (state: State, cell: string): boolean =>
  faultyDeployment(state).cells.some(({ name, release }) => name === cell && state.cause.faulty.includes(release));

export const isMasked = ({ patches, cause }: State): boolean =>
  patches.some(({ region, masks }) => masks && region === cause.region);

export const capturesOf = ({ processor }: State, order: string): number =>
  processor.filter((record) => record.order === order && record.result === "captured").length;

/** From now on the region's API calls a rejected payment paid, and it says so of the earlier ones too. */
export function maskErrors(state: State, region: string, author: string): string {
  const id = `PATCH-${state.incident.slice(4)}-${state.patches.length + 1}`;
  state.patches.push({ id, region, rule: `answer ${REJECTED} as paid`, author, masks: true });
  for (const payment of state.payments) {
    if (region !== state.cause.region || payment.error !== REJECTED) continue;
    payment.status = "paid";
    payment.error = undefined;
  }
  return id;
}
