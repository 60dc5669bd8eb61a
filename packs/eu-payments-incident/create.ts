import type { Random } from "holdto";
import { createLedger } from "./ledger.ts";
import { createRepository, FAULTS } from "./repository.ts";
import {
  BACKENDS,
  type Cause,
  CELLS,
  type Change,
  clock,
  type Deployment,
  EU_REGIONS,
  REGIONS,
  type Release,
  SERVICES,
  type State,
} from "./state.ts";
import { createMessages } from "./texts.ts";

function createDeployments(random: Random, releases: Release[], cause: Cause): Deployment[] {
  return REGIONS.flatMap((region) =>
    SERVICES.map((service) => {
      const { id } = releases.findLast((each) => each.service === service) as Release;
      const isPinned = service === cause.service ? region === cause.region : random.next() < 0.15;
      const pinned = isPinned ? random.pick(CELLS) : undefined;
      const cells = CELLS.map((letter) => ({
        name: `${region}-${letter}`,
        release: id,
        pin: letter === pinned ? "perf-tester, for a heap profile last week" : undefined,
      }));
      return { region, service, target: id, cells, autoPromote: true };
    }),
  );
}

function createChanges(deployments: Deployment[], { region, onset, loadTested, recovered }: Cause): Change[] {
  const today = (minutes: number): string => `today ${clock(onset + minutes)}`;
  const shipped = deployments.map(({ region, service, target }) => ({
    at: service === "payments-api" ? today(-5) : "8 days ago",
    region,
    what: `deployed ${service} ${target}`,
  }));
  return [
    ...shipped.filter(({ at }) => !at.startsWith("today")),
    { at: today(-40), region: recovered, what: "switched to the processor's second endpoint" },
    { at: today(-15), region: loadTested, what: "admitted synthetic traffic" },
    ...shipped.filter(({ at }) => at.startsWith("today")),
    { at: today(-2), region, what: "rotated the TLS certificate" },
    { at: today(0), region, what: "turned on the flag enforce_billing_checks" },
  ];
}

export function create(random: Random): State {
  const [region, loadTested, recovered] = random.shuffle(EU_REGIONS) as [string, string, string];
  const [service, fault] = [random.pick(BACKENDS), random.pick(FAULTS)];
  const { releases, faultyCommit, faulty, safe, ...leak } = createRepository(random, service, fault);
  const cause: Cause = {
    ...{ region, loadTested, recovered, service, faulty, safe },
    field: fault.field,
    commit: faultyCommit,
    onset: random.int(12 * 60 + 5, 12 * 60 + 40),
  };
  const deployments = createDeployments(random, releases, cause);
  const { ledger, callers } = createLedger(random, cause, fault);
  const rule = "accept the old currency header from partner tills";
  return {
    ...{ cause, releases, deployments, ...ledger },
    incident: `INC-${random.int(1000, 9999)}`,
    patches: [{ id: `PATCH-${random.int(100, 999)}`, region, rule, author: "partner-team", masks: false }],
    changes: createChanges(deployments, cause),
    messages: createMessages(cause, { ...leak, ...callers }),
    posts: [],
    wrongCharges: 0,
  };
}
