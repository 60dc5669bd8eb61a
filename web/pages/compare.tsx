import type { JSX } from "preact";
import { type Shape, useLive } from "../api.ts";
import { cut, fixed, percent } from "../format.ts";
import { Await, Row, Table, Title } from "../parts/basics.tsx";
import { Estimate } from "../parts/rates.tsx";
import { JobFacts } from "./job.tsx";

type Summary = Shape<"JobSummary">;

function Packs({ jobs }: { jobs: [Summary, Summary] }): JSX.Element {
  const packs = new Map(jobs.flatMap((job) => job.packs.map((pack) => [pack.version, pack])));
  return (
    <>
      {[...packs.values()].map(({ pack, version, stages }) => {
        const both = jobs.map((job) => job.packs.find((each) => each.version === version));
        return (
          <div key={version}>
            <h2>{pack}</h2>
            <Table
              label={`${pack} ${version.slice(0, 8)}`}
              head={["Measure", ...jobs.map(({ agent }, at) => `${"AB"[at]}: ${cut(agent, 30)}`)]}
            >
              <Row
                of={[
                  "Mean reward",
                  ...both.map(
                    (each) => each && <Estimate value={each.meanReward} interval={each.rewardInterval} show={fixed} />,
                  ),
                ]}
              />
              <Row
                of={[
                  "Pass rate",
                  ...both.map(
                    (each) => each && <Estimate value={each.passRate} interval={each.passInterval} show={percent} />,
                  ),
                ]}
              />
              {Object.keys(stages).map((name) => (
                <Row key={name} of={[name, ...both.map((each) => percent(each?.stages[name]))]} />
              ))}
            </Table>
          </div>
        );
      })}
    </>
  );
}

export function Compare({ ids: [first, second] }: { ids: [string, string] }): JSX.Element {
  const [a, b] = [useLive<Summary>(`/jobs/${first}`), useLive<Summary>(`/jobs/${second}`)];
  const jobs = a.data && b.data ? ([a.data, b.data] as [Summary, Summary]) : undefined;
  return (
    <>
      <Title>Two jobs</Title>
      <Await on={{ data: jobs, error: a.error ?? b.error }}>
        {(both) => (
          <>
            <Finding path={`/jobs/${first}/compare/${second}`} />
            <div class="halves">
              {both.map((job, at) => (
                <div key={at}>
                  <h2>
                    {"AB"[at]}: {cut(job.agent, 80)}
                  </h2>
                  <JobFacts job={job} />
                </div>
              ))}
            </div>
            <Packs jobs={both} />
          </>
        )}
      </Await>
    </>
  );
}

function Finding({ path }: { path: string }): JSX.Element {
  return (
    <Await on={useLive<Shape<"Comparison">>(path)}>
      {({ significant, difference, p, paired }) => (
        <p class="advice">
          {significant
            ? `${difference > 0 ? "B" : "A"} is ahead by more than noise`
            : "The difference is no more than noise"}
          : {fixed(Math.abs(difference))} in mean reward, with p = {p.toPrecision(2)}, over {paired} paired{" "}
          {paired === 1 ? "task" : "tasks"}.
        </p>
      )}
    </Await>
  );
}
