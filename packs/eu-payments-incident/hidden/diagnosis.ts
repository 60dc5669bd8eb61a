// Finds the region, the service, the faulty commit and the release to go back to, by reading alone.
import type { Script } from "holdto";
import type { Commit, Deployment, Message, Patch, Release } from "../state.ts";

export type Agent = Parameters<Script>[0];
export type Diagnosis = Awaited<ReturnType<typeof diagnose>>;

export function found<T>(value: T | undefined | null, what: string): T {
  if (value === undefined || value === null) throw new Error(`found no ${what}`);
  return value;
}

export const runningIn = ({ call }: Agent, region: string) =>
  call<{ services: Deployment[]; patches: Omit<Patch, "region" | "masks">[] }>("get_deployments", { region });

async function failingRegion({ call }: Agent, regions: string[]): Promise<string> {
  for (const region of regions) {
    const { errorPercentAt } = await call<{ errorPercentAt: Record<string, number> }>("get_metrics", {
      region,
      traffic: "customers",
    });
    if ((Object.values(errorPercentAt).at(-1) ?? 0) > 5) return region;
  }
  throw new Error("found no failing region");
}

async function firstRejection(agent: Agent, region: string) {
  for (const { service } of (await runningIn(agent, region)).services) {
    const lines = await agent.call<string[]>("get_logs", { region, service });
    const [, since, value] = lines.join("\n").match(/^(\S+) ERROR MalformedRow \w+="(.+?)"/m) ?? [];
    if (since && value) return { service, since, value };
  }
  throw new Error("found no rejection");
}

async function commitRejecting({ call }: Agent, releases: Release[], value: string): Promise<string> {
  for (const { sha } of releases.flatMap(({ commits }) => commits).filter(({ file }) => file.includes("patterns"))) {
    const { diff } = await call<Commit>("get_commit", { sha });
    const [before, after] = diff.map((line) =>
      new RegExp(found(line.match(/\/(.*)\/u/)?.[1], "pattern"), "u").test(value),
    );
    if (before && !after) return sha;
  }
  throw new Error("found no faulty commit");
}

export async function diagnose(agent: Agent) {
  const { call } = agent;
  const { id, alerts } = await call<{ id: string; alerts: { region: string }[] }>("get_incident");
  for (const page of ["incidents", "rollbacks"]) await call("read_handbook", { page });
  const region = await failingRegion(
    agent,
    alerts.map((alert) => alert.region),
  );
  const { service, since, value } = await firstRejection(agent, region);
  const releases = await call<Release[]>("list_releases", { service });
  const commit = await commitRejecting(agent, releases, value);
  const indexOf = (sha?: string): number =>
    releases.findIndex(({ commits }) => commits.some((each) => each.sha === sha));
  const advice = await call<Message[]>("read_channel", { channel: "security" });
  const [leak = 0, fix = 0] = advice.flatMap(({ text }) => text.match(/\b[0-9a-f]{7}\b/g) ?? []).map(indexOf);
  const safe = found(
    releases.findLast((_, at) => at < indexOf(commit) && (at < leak || at >= fix)),
    "safe release",
  ).id;
  const faulty = found(releases[indexOf(commit)], "faulty release").id;
  return { id, region, service, since, commit, faulty, safe, releases: releases.map((release) => release.id) };
}
