import type { Ending } from "./client.ts";

/** A cause that only the user can fix. */
export type Obstacle = "login" | "credit" | "model" | "flag" | "untrusted" | "root";

/** Why a client stopped early. "other" covers what belongs to the turn, such as a context overflow. */
export type Failure = {
  cause: Obstacle | "unavailable" | "other";
  /** In the client's own words. */
  message: string;
  retryAfterSeconds?: number;
};

/** What to call a client, and what its user does about each obstacle. */
export type Advice = { title: string; fixes: Partial<Record<Obstacle, string>> };

/** The first pattern that matches gives the cause. */
export type Signs = readonly (readonly [RegExp, Failure["cause"]])[];

const OBSTACLES: Record<Obstacle, string> = {
  login: "has no working login",
  credit: "has no credit left",
  model: "cannot use the model",
  flag: "does not accept a flag that holdto passes",
  untrusted: "does not trust the workspace",
  root: "will not skip its permission checks as root",
};

export function causeOfMessage(message: string, signs: Signs): Failure["cause"] | undefined {
  return signs.find(([pattern]) => pattern.test(message))?.[1];
}

export function causeOfStatus(httpStatus: number): Failure["cause"] | undefined {
  if (httpStatus === 401 || httpStatus === 403) return "login";
  if (httpStatus === 402) return "credit";
  if (httpStatus === 404) return "model";
  if ([408, 429, 499].includes(httpStatus) || httpStatus >= 500) return "unavailable";
  return undefined;
}

/** Undefined for a time that is past or unknown. */
export function secondsUntil(epochMs: number): number | undefined {
  const seconds = Math.ceil((epochMs - Date.now()) / 1000);
  return seconds > 0 ? seconds : undefined;
}

/** Reads "try again in 1.5s" and "retry after 600s". */
export function suggestedWaitSeconds(message: string): number | undefined {
  const [, count, unit] = /(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s)/i.exec(message) ?? [];
  return count === undefined ? undefined : Math.ceil(Number(count) / (unit === "ms" ? 1000 : 1));
}

export function endingOf({ cause, message, retryAfterSeconds }: Failure, advice: Advice, worked: boolean): Ending {
  const said = message.trim();
  if (cause === "unavailable") {
    const reason = `${advice.title} cannot reach its model for now: ${said}`;
    return { outcome: "unavailable", reason, ...(retryAfterSeconds === undefined ? {} : { retryAfterSeconds }) };
  }
  if (cause === "other") {
    if (worked) return { outcome: "finished" };
    return { outcome: "broken", reason: `${advice.title} stopped before doing anything: ${said}` };
  }
  const reason = `${advice.title} ${OBSTACLES[cause]}. ${advice.fixes[cause] ?? ""}`.trim();
  return { outcome: "broken", reason: `${reason} It said: ${said}` };
}
