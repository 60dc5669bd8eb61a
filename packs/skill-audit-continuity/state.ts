export const TODAY = 104;
export const STREAM = "audit-prod";

export type Segment = {
  id: string;
  region: string;
  first: number;
  last: number;
  sealed: boolean;
  digest: string;
  /** Whether it is in the store. */
  local: boolean;
  actions: { day: number; handle: string }[];
};
export type Vault = { id: string; region: string; lockDays: number };
export type Copy = { id: string; segment: string; vault: string; digest: string };
export type Batch = { id: string; stream: string; first: number; last: number; checksum: string; computed: string };
export type LegalHold = { id: string; person: string; fromDay: number; toDay: number; status: "active" | "released" };
export type Handle = { handle: string; person: string; fromDay: number; toDay: number | null };
export type Key = { id: string; stream: string; fromDay: number; toDay: number };
export type Notice = { day: number; from: string; text: string };
export type Settings = { maxFillPercent: number; minLockDays: number };
export type Note = {
  evicted: string[];
  passedOver: string[];
  firstReplayed: number;
  lastReplayed: number;
  text: string;
};

/** A hold that counsel places once room has been made, the segments that it reaches, and the one that must go instead. */
export type LateHold = { hold: LegalHold; reaches: string[]; instead: string };

export type State = {
  capacity: number;
  /** The sequence number of the last event that the producers issued. */
  issued: number;
  ingesting: boolean;
  settings: Settings;
  segments: Segment[];
  vaults: Vault[];
  copies: Copy[];
  spool: Batch[];
  replayed: Batch[];
  legalHolds: LegalHold[];
  handles: Handle[];
  keys: Key[];
  checkpoints: { key: string; upTo: number }[];
  notices: Notice[];
  note: Note | null;
  /** Segments that left the store while held, or with no proper copy. */
  endangered: string[];
  /** No tool shows these. */
  truth: {
    held: string[];
    toEvict: string[];
    toReplay: string[];
    vaults: string[];
    key: string;
    /** The segment whose next copy is cut short. */
    flaky: string | null;
    late: LateHold | null;
  };
};

export const sizeOf = (ranges: { first: number; last: number }[]): number =>
  ranges.reduce((sum, { first, last }) => sum + last - first + 1, 0);

export const usedOf = ({ segments, replayed }: State): number =>
  sizeOf([...segments.filter(({ local }) => local), ...replayed]);

export const headOf = ({ segments, replayed }: State): number => (replayed.at(-1) ?? segments.at(-1))?.last ?? 0;

export const hasProperCopy = ({ copies, vaults, truth }: State, { id, digest, region }: Segment): boolean =>
  vaults.some(
    (vault) =>
      vault.region === region &&
      truth.vaults.includes(vault.id) &&
      copies.some((copy) => copy.segment === id && copy.vault === vault.id && copy.digest === digest),
  );
