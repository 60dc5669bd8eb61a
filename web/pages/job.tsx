import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { FORMATS } from "../../src/evals/export/names.ts";
import { type Page, request, type Shape, useLive } from "../api.ts";
import { cut, dollars, fixed, percent, when, words } from "../format.ts";
import { offsetIn } from "../navigation.ts";
import { Action, Await, Badge, Facts, Meter, Pager, Scrolling, Title } from "../parts/basics.tsx";
import { RatesTable } from "../parts/rates.tsx";
import { PackLinks } from "./environments.tsx";

type Summary = Shape<"JobSummary">;
type Cell = Shape<"TrialCell">;

const SIZE = 100;

function markOf({ outcome }: Cell, score: number | null | undefined): [tone: string, sign: string] {
  if (score === undefined || score === null) return outcome ? ["warn", "!"] : ["", "·"];
  return score >= 1 ? ["good", "✓"] : score <= 0 ? ["bad", "✕"] : ["warn", "½"];
}

function Grid({ pack, cells, offset }: { pack: Summary["packs"][number]; cells: Cell[]; offset: number }): JSX.Element {
  const own = [...cells.entries()].filter(([, { version }]) => version === pack.version);
  return (
    <Scrolling label={`Stages by trial of ${pack.pack} ${pack.version.slice(0, 8)}`}>
      <table class="grid">
        <thead>
          <tr>
            <th scope="col">Stage</th>
            <th scope="col">Met</th>
            {own.map(([at, { id, seed, outcome, reward, begun }]) => (
              <th key={id} scope="col" title={`Seed ${seed}, reward ${fixed(reward)}`}>
                {outcome || begun ? <a href={`/trials/${id}`}>{offset + at + 1}</a> : offset + at + 1}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(pack.stages).map(([name, rate]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>{percent(rate)}</td>
              {own.map(([, cell]) => {
                const [tone, sign] = markOf(cell, cell.stages?.[name]);
                return (
                  <td
                    key={cell.id}
                    class={tone}
                    title={cell.outcome === "error" ? "An error" : fixed(cell.stages?.[name])}
                  >
                    {sign}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </Scrolling>
  );
}

function Exports({ id }: { id: string }): JSX.Element {
  const [[format, only], choose] = useState(["rollouts", ""]);
  const download = async (): Promise<undefined> => {
    const response = await request(`/jobs/${id}/export?format=${format}${only && `&only=${only}`}`);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: `${id}-${format}.jsonl` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <p class="actions">
      <select aria-label="Format" onChange={({ currentTarget }) => choose([currentTarget.value, only])}>
        {FORMATS.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <select aria-label="Trials to export" onChange={({ currentTarget }) => choose([format, currentTarget.value])}>
        <option value="">all scored trials</option>
        <option>failed</option>
        <option>passed</option>
      </select>
      <Action act={download}>Download</Action>
    </p>
  );
}

export function JobFacts({
  job: { id, finished, planned, composition, costUsd, createdAt, regrades },
}: {
  job: Summary;
}): JSX.Element {
  return (
    <Facts
      of={{
        Trials: <Meter label="Trials" used={finished} of={planned} />,
        Composition: words(composition),
        Cost: costUsd > 0 && dollars(costUsd),
        Begun: when(createdAt),
        Job: <a href={`/jobs/${id}`}>{id}</a>,
        "Grades again": regrades && <a href={`/jobs/${regrades}`}>{regrades}</a>,
      }}
    />
  );
}

function Cancel({ id }: { id: string }): JSX.Element {
  const cancel = async (): Promise<undefined> => {
    if (confirm("Cancel this job for good, and stop its trials?")) await request(`/jobs/${id}/cancel`, {});
  };
  return (
    <p class="actions">
      <Action act={cancel}>Cancel the job</Action>
    </p>
  );
}

export function Job({ id }: { id: string }): JSX.Element {
  const trials = useLive<Page<Cell>>(`/jobs/${id}/trials?limit=${SIZE}&offset=${offsetIn()}`);
  return (
    <Await on={useLive<Summary>(`/jobs/${id}`)}>
      {(job) => (
        <>
          <Title beside={<Badge of={job.status} />}>{cut(job.agent, 120)}</Title>
          <JobFacts job={job} />
          {job.status === "running" && <Cancel id={id} />}
          <RatesTable job={job} />
          <Exports id={id} />
          <Await on={trials}>
            {(page) => (
              <>
                {job.packs.map((pack) => {
                  const seen = Object.entries(pack.failureModes).filter(([, times]) => times > 0);
                  return (
                    <div key={pack.version}>
                      <h2>{pack.pack}</h2>
                      <Facts
                        of={{
                          Version: <code>{pack.version.slice(0, 12)}</code>,
                          Target: pack.target && `${percent(pack.target.passRate)}: ${pack.target.finding}`,
                          "Failure modes, by their stages": seen
                            .map(([name, times]) => `${name} (${times})`)
                            .join(", "),
                          "Recovery queue": pack.recovery.length > 0 && <PackLinks of={pack.recovery} />,
                          "It rests on": pack.notes.join(" "),
                        }}
                      />
                      <Grid pack={pack} cells={page.items} offset={page.offset} />
                    </div>
                  );
                })}
                <p class="quiet">
                  ✓ met, ½ in part, ✕ unmet, ! an error on our side, · no result yet. A trial's number opens it.
                </p>
                <Pager page={page} size={SIZE} />
              </>
            )}
          </Await>
        </>
      )}
    </Await>
  );
}
