import { Readable } from "node:stream";
import * as z from "zod";
import { InputError, NotFound } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import { getJson } from "../../store/objects.ts";
import { recordsOf } from "../../trials/export/export.ts";
import { JOB_KIND, readJob, sizeOf, slotAt, type Trial, trialsOf } from "../../trials/records.ts";
import { compare } from "../../trials/results.ts";
import type { Rollout, TrialStep } from "../../trials/rollout.ts";
import { readTrial } from "../../trials/stepping.ts";
import { Tracker } from "../../trials/tracker.ts";
import { type Desk, id, PAGING, paged, pageOf, type Route, recent, route } from "../route.ts";
import { Comparison, JobSummary, RoleName, Step, TrialCell, TrialDetail } from "../shapes.ts";

const MOST_SHOWN = 20_000;
const FORMAT = z.enum(["rollouts", "atif", "sft", "trl-dpo", "openai-dpo"]);

function argumentsOf(input: unknown): string {
  const line = JSON.stringify(input) ?? "";
  return line.length <= 120 ? line : JSON.stringify(input, null, 2);
}

function shown(step: TrialStep, number: number): z.infer<typeof Step> {
  const text =
    step.type === "tool_call" ? argumentsOf(step.input) : step.type === "tool_result" ? step.output : step.text;
  return { ...step, number, text: excerpt(text, MOST_SHOWN) };
}

export function jobRoutes({ referee }: Desk): Route[] {
  const { store } = referee;
  const [trackers, rollouts] = [recent<Tracker>(16), recent<Promise<Rollout>>(4)];
  const comparisons = recent<Promise<ReturnType<typeof compare>>>(16);
  const trackerOf = (job: string): Tracker => trackers(job, () => new Tracker(referee));
  const summaryOf = async (job: string) => trackerOf(job).summary(await readJob(store, job));
  async function closed(trial: string): Promise<Trial & Pick<Rollout, "steps">> {
    const { result } = await readTrial(store, trial);
    if (!result) throw new NotFound(`${trial} has no result yet.`);
    return { ...result, steps: (await rollouts(result.rollout, () => getJson(store.objects, result.rollout))).steps };
  }

  return [
    route(["get", "/jobs", "The jobs, newest first"], PAGING, pageOf(JobSummary), async ({ offset, limit }) => {
      const summaries = [];
      for (const head of await store.ledgers.list({ kind: JOB_KIND }, { offset, limit: limit + 1 }))
        summaries.push(await summaryOf(head.id));
      return paged(summaries, { offset, limit });
    }),
    route(["get", "/jobs/:id", "A job's progress and results"], { id }, JobSummary, (input) => summaryOf(input.id)),
    route(
      ["get", "/jobs/:id/trials", "A job's trials, in the order of their turn"],
      { id, ...PAGING },
      pageOf(TrialCell),
      async ({ offset, limit, ...input }) => {
        const job = await readJob(store, input.id);
        const cells = [];
        for (let index = offset; index < Math.min(sizeOf(job), offset + limit + 1); index++) {
          const slot = slotAt(job, index);
          cells.push((await trackerOf(job.id).rowAt(slot)) ?? slot);
        }
        return paged(cells, { offset, limit });
      },
    ),
    route(
      ["get", "/jobs/:id/compare/:other", "Whether the other job differs by more than noise"],
      { id, other: id },
      Comparison,
      async (input) => {
        const viewOf = async (job: string) => trackerOf(job).view(await readJob(store, job));
        const [a, b] = [await summaryOf(input.id), await summaryOf(input.other)];
        const comparison = await comparisons(`${a.id} ${a.finished} ${b.id} ${b.finished}`, async () =>
          compare(await viewOf(a.id), await viewOf(b.id)),
        );
        if (!comparison) throw new InputError("These jobs have scored no pack version and seed in common.");
        return comparison;
      },
    ),
    route(
      ["get", "/jobs/:id/export", "A job's rollouts, one JSON document a line"],
      { id, format: FORMAT, only: z.enum(["failed", "passed"]).optional() },
      "application/x-ndjson",
      async ({ format, only, ...input }) => {
        const skipped = new Set<string>();
        const records = recordsOf(referee, trialsOf(store, await readJob(store, input.id)), {
          format,
          only,
          onSkip: (why) => void skipped.add(why),
        });
        const first = await records.next();
        if (first.done)
          throw new InputError(`Nothing is left to export: ${[...skipped].join("; ") || "no trial has a result"}.`);
        async function* lines(): AsyncGenerator<Buffer> {
          yield Buffer.from(`${JSON.stringify(first.value)}\n`);
          for await (const record of records) yield Buffer.from(`${JSON.stringify(record)}\n`);
        }
        return new Response(Readable.toWeb(Readable.from(lines())) as ReadableStream, {
          headers: { "content-type": "application/x-ndjson" },
        });
      },
    ),
    route(["get", "/trials/:id", "One trial that has a result"], { id }, TrialDetail, async (input) => {
      const trial = await closed(input.id);
      const steps: Partial<Record<TrialStep["role"], number>> = {};
      for (const { role } of trial.steps) steps[role] = (steps[role] ?? 0) + 1;
      return {
        ...trial,
        steps,
        extremes: trial.job && (await trackerOf(trial.job).extremes(await readJob(store, trial.job), trial)),
      };
    }),
    route(
      ["get", "/trials/:id/steps", "Its steps, or one role's"],
      { id, role: RoleName.optional(), ...PAGING },
      pageOf(Step),
      async ({ role, ...input }) => {
        const wanted = [...(await closed(input.id)).steps.entries()].filter(([, step]) => !role || step.role === role);
        return paged(
          wanted.slice(input.offset, input.offset + input.limit + 1).map(([at, step]) => shown(step, at + 1)),
          input,
        );
      },
    ),
  ];
}
