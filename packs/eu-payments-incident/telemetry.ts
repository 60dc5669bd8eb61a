// Metrics and logs, worked out from the state so that they answer to what the agent does.
import { CELLS, clock, isBroken, isMasked, NOW, REJECTED, type State } from "./state.ts";

export type Traffic = "all" | "customers" | "synthetic";

const USUAL = 0.4;
const FAILING = 14;
const STEP = 15;

/** As a share of all traffic, in percent. `isFailing` says whether the release's fault is counted. */
function errorRate({ cause }: State, region: string, traffic: Traffic, minute: number, isFailing: boolean): number {
  const since = minute - cause.onset;
  const blip = region === cause.recovered && since >= -60 && since < -40 ? 22 : 0;
  const customers = USUAL + blip + (region === cause.region && since >= 0 && isFailing ? FAILING : 0);
  const synthetic = region === cause.loadTested && since >= -15 ? 41 : 0;
  return { customers, synthetic, all: customers + synthetic }[traffic];
}

export function metricsOf(state: State, region: string, traffic: Traffic) {
  const minutes = Array.from({ length: 12 }, (_, at) => NOW - (12 - at) * STEP);
  const now = CELLS.map((letter) => `${region}-${letter}`).map((cell) => ({
    cell,
    errorPercent: errorRate(state, region, traffic, NOW, isBroken(state, cell) && !isMasked(state)),
  }));
  const samples = minutes.map((minute) => [clock(minute), errorRate(state, region, traffic, minute, true)]);
  return { errorPercentAt: Object.fromEntries(samples), now };
}

export function logsOf(state: State, region: string, service: string): string[] {
  const { cause } = state;
  const line = (minutes: number, text: string): string => `${clock(cause.onset + minutes)} ${text}`;
  const isApi = service === "payments-api";
  if (region === cause.loadTested && isApi)
    return [-14, 5, 33, 61].map((at) => line(at, "ERROR card_invalid merchant=drill agent=loadgen"));
  if (region === cause.recovered && service === "psp-connector")
    return [line(-58, "ERROR processor timeout, queued"), line(-39, "INFO queue drained, every payment went through")];
  if (region !== cause.region) return [line(-30, "INFO healthy")];

  const rejected = state.rejections;
  if (isApi)
    return [
      line(-5, "INFO restarted"),
      ...rejected.map(({ at, payment }) => `${at} ERROR ${REJECTED} payment=${payment}`),
    ];
  if (service !== cause.service)
    return [line(-2, "WARN TLS handshake failed once, reconnected"), line(12, "WARN slow query, 840 ms")];
  return rejected.map(
    ({ at, cell, customer, value }) =>
      `${at} ERROR MalformedRow ${cause.field}="${value}" customer=${customer} cell=${cell} at src/validate.ts`,
  );
}
