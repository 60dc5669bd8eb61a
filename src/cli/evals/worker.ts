import { hostname } from "node:os";
import { assertStarts } from "../../agents/command-agent.ts";
import { timerMs } from "../../base/concurrency.ts";
import { InputError } from "../../base/errors.ts";
import { packageVersion } from "../../base/paths.ts";
import { serviceOf } from "../../base/services.ts";
import { count } from "../../base/text.ts";
import { assignmentsFor } from "../../evals/jobs/job.ts";
import type { Job, Trial } from "../../evals/jobs/records.ts";
import { openExchange, queueService } from "../../evals/queue/exchange.ts";
import type { Workplace } from "../../evals/queue/shift.ts";
import { work } from "../../evals/queue/work.ts";
import { refuseIfAll } from "../../packs/pack.ts";
import { type Home, openHome } from "../../store/home.ts";
import { sweep } from "../../store/leftovers.ts";
import type { Reply } from "../../tools/toolset.ts";
import { describeTrial } from "./describe.ts";
import type { Terminal } from "./harness.ts";
import { harnessFor, keepMemorySmall, usualConcurrency } from "./playing.ts";

export type WorkerOptions = { concurrency?: number; leaseSeconds: number };

async function prepare(terminal: Terminal, home: Home, job: Job): ReturnType<Workplace["prepare"]> {
  if ("command" in job.player) assertStarts(job.player.command);
  const harness = await harnessFor(terminal, home, job);
  sweep(home);
  const assignments = await assignmentsFor(harness, job.packs, job.player);
  const refusals = [...assignments.values()].map(({ task }) => task.refusal);
  refuseIfAll(refusals);
  for (const refusal of refusals)
    if (refusal) terminal.display.say(`Cannot play a task of ${job.id}: ${refusal}`, "yellow");
  return { harness, assignments };
}

export async function worker({ display, signal }: Terminal, options: WorkerOptions): Promise<Reply> {
  const queue = queueService();
  if (!queue) throw new InputError("A worker needs HOLDTO_DATABASE_URL and HOLDTO_REDIS_URL, as `eval` has them.");
  keepMemorySmall();
  const warn = (news: string): void => display.say(news, "yellow");
  await using home = await openHome(undefined, { onOutage: warn });
  using exchange = await openExchange(queue, warn);
  for (const service of [serviceOf("database"), queue])
    if (service && !service.password)
      warn(`${service.variable} has no password. An agent that can reach ${service.address} can tamper with its job.`);
  const { concurrency = usualConcurrency(), leaseSeconds } = options;
  const name = `${hostname()}:${process.pid}`;
  display.say(`The worker ${name}, holdto ${packageVersion()}, takes ${count(concurrency, "trial")} at a time.`);
  signal.addEventListener("abort", () => display.say("Draining. The same signal again ends it at once."));
  let trials = 0;
  const place: Workplace = {
    ...{ store: home.store, exchange, warn, leaseMs: timerMs(leaseSeconds * 1000) },
    prepare: (job, stop) => prepare({ display, signal: stop }, home, job),
    onTrial(trial: Trial) {
      trials++;
      display.say(`${trial.job} ${describeTrial(trial)}`);
    },
  };
  await work(place, { name, concurrency, drain: signal });
  return { text: `The worker ${name} recorded ${count(trials, "trial")}.`, data: { name, trials }, exitCode: 0 };
}
