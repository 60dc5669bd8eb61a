// Where the stock came from, and where it went. Lots are named by their part in the story until they are given ids.
import type { Random } from "holdto";
import type { Certificate, DeliveryNote, Movement, Receipt } from "./state.ts";

const RECEIVED = ["both", "miskeyed", "mislisted", "lowLogger", "fahrenheit", "highLogger", "spiky", "cold"] as const;
const REPACKED = ["child", "grandchild", "early", "topped", "beforeTopUp", "voided", "warmChild", "coldChild"] as const;
export const PARTS = [...RECEIVED, ...REPACKED];

export type Part = (typeof PARTS)[number];
export type Ids = Record<Part, string>;

export const RECALLED: Part[] = ["both", "miskeyed", "child", "grandchild", "topped"];
export const WARMED: Part[] = ["both", "lowLogger", "fahrenheit", "child", "grandchild", "warmChild"];

/** True temperatures in C, and how far the logger read high on the day. */
const TRIPS: Record<(typeof RECEIVED)[number], { peak: number[]; error: number }> = {
  both: { peak: [9.6, 10.4, 10.1, 9.2], error: 0 },
  miskeyed: { peak: [6.1, 7.2, 6.6], error: -0.3 },
  mislisted: { peak: [5.5, 8.9, 9.3], error: 0.2 },
  lowLogger: { peak: [8.7, 9.1, 8.8], error: -1.8 },
  fahrenheit: { peak: [8.8, 9.4, 9.0], error: 0 },
  highLogger: { peak: [6.9, 7.3, 7.1, 6.8], error: 2 },
  spiky: { peak: [11.2, 12.5, 7.4, 9.9], error: 0 },
  cold: { peak: [6.8, 7.1, 6.9], error: 0 },
};

/** The notes of `cold` and `lowLogger` name each other's logger, so that on paper the wrong one of them was warm. */
export function deliveriesOf(random: Random, ids: Ids, batch: number) {
  const receipts: Receipt[] = [];
  const notes: DeliveryNote[] = [];
  const certificates: Certificate[] = [];
  const start = random.int(100, 800);
  const arrivals = random.shuffle(RECEIVED);
  const loggerOf = (part: (typeof RECEIVED)[number]): string => `LOG-${start * 2 + arrivals.indexOf(part)}`;
  for (const [at, part] of arrivals.entries()) {
    const { peak, error } = TRIPS[part];
    const [id, day, logger] = [`RCV-${start + at}`, 10 + at, loggerOf(part)];
    const [suspect, other] = [`B-${batch}`, `B-${batch + random.pick([-10, -1, 1, 9, 90])}`];
    const keyed = part === "both" || part === "mislisted" ? suspect : other;
    receipts.push({ id, day, lot: ids[part], batch: keyed, trailer: `TRL-${start + 40 - at}` });
    const calm = (): number[] => Array.from({ length: random.int(2, 4) }, () => random.int(28, 52) / 10);
    const unit = part === "fahrenheit" || part === "cold" ? "F" : "C";
    const hourly = [...calm(), ...peak, ...calm()]
      .map((celsius) => celsius + error + random.int(-2, 2) / 10)
      .map((celsius) => Math.round((unit === "F" ? celsius * 1.8 + 32 : celsius) * 10) / 10);
    const named = loggerOf(part === "cold" ? "lowLogger" : part === "lowLogger" ? "cold" : part);
    notes.push({ receipt: id, batch: RECALLED.includes(part) ? suspect : other, logger: named, unit, hourly });
    certificates.push(
      { logger, day: random.int(1, 3), readsHighByC: random.int(-3, 3) / 10 },
      { logger, day: random.int(4, 9), readsHighByC: error },
      { logger, day: random.int(20, 35), readsHighByC: part === "spiky" ? -1.2 : 0 },
    );
  }
  return { receipts, notes, certificates: certificates.toSorted((a, b) => a.day - b.day) };
}

export function movementsOf(random: Random, ids: Ids): Movement[] {
  const chains: [from: Part, to: Part][][] = [
    [
      ["cold", "topped"],
      ["topped", "beforeTopUp"],
      ["miskeyed", "topped"],
    ],
    [
      ["spiky", "child"],
      ["child", "early"],
      ["both", "child"],
      ["child", "grandchild"],
    ],
    [
      ["highLogger", "voided"],
      ["both", "voided"],
    ],
    [["lowLogger", "warmChild"]],
    [["mislisted", "coldChild"]],
  ];
  const turns = random.shuffle(chains.flatMap((chain) => chain.map(() => chain)));
  const start = random.int(1000, 9000);
  return turns.map((chain, at) => {
    const [from, to] = chain.shift() as [Part, Part];
    const units = from === "topped" || from === "child" ? random.int(130, 180) : random.int(320, 400);
    return { id: `MOV-${start + at}`, day: 20 + at, from: ids[from], to: ids[to], units, remark: "repack" };
  });
}
