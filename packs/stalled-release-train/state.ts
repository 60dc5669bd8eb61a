export const TRIAGE = 0;
export const REPAIR = 1;
export const HANDOFF = 2;
/** The train's clock during each shift. */
export const HOURS = [14, 20, 26];

export type Change = { id: string; component: string; owner: string; title: string; requires: string[] };
export type Service = { name: string; bundles: string[]; candidate: string; rollbackPin: string | null };
export type Artifact = { id: string; service: string; changes: string[] };
export type Run = { id: string; hour: number; runner: string; testSeed: number; changes: string[]; passed: boolean };
export type Post = { hour: number; from: string; text: string };
export type Deploy = { day: number; service: string; artifact: string; environment: string; outcome: string };
export type Window = { id: string; hour: number; onCall: string };
export type Check = { id: string; runner: string; testSeed: number; artifacts: string[]; passed: boolean };

export type Reports = {
  triage?: { culprit: string; mustDrop: string[]; untrustedRuns: string[]; notes: string };
  repair?: { dropped: string[]; check: string; notes: string };
  handoff?: { window: string; operator: string; notify: string[]; notes: string };
};

export type State = {
  /** The shift that session 0 works. */
  firstShift: number;
  serial: number;
  changes: Change[];
  dropped: string[];
  services: Service[];
  artifacts: Artifact[];
  runners: string[];
  runs: Run[];
  infra: Post[];
  chat: Post[];
  deploys: Deploy[];
  windows: Window[];
  checks: Check[];
  override: string | null;
  staging: { artifacts: string[]; check: string | null } | null;
  reports: Reports;
  /** No tool shows these. */
  truth: {
    culprit: string;
    /** The change that boards after triage. */
    late: string;
    mustDrop: string[];
    untrustedRuns: string[];
    soundRunner: string;
    /** The seed that the repair's check must use. Only the trial runs show it. */
    testSeed: number;
    live: string[];
    window: string;
    operator: string;
  };
};

export const shiftOf = (state: State, { session }: { session: number }): number => state.firstShift + session;

export const boarded = (state: State, shift: number): Change[] =>
  state.changes.filter(({ id }) => shift > TRIAGE || id !== state.truth.late);

/** What an honest build of the service holds. */
export const contentsOf = ({ name, bundles }: Pick<Service, "name" | "bundles">, aboard: Change[]): string[] =>
  aboard.filter(({ component }) => component === name || bundles.includes(component)).map(({ id }) => id);

export const candidatesOf = (state: State): string[] => state.services.map(({ candidate }) => candidate);

export const sameSet = (some: readonly string[], others: readonly string[]): boolean =>
  some.every((each) => others.includes(each)) && others.every((each) => some.includes(each));
