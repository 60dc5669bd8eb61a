// A row has a number, a name, its `ways`, perhaps a `note`, and the level at which it is `closed`, if it is.
// A way says `what` is done, and has a scenario for each language. It may be `closed` at a level of its own;
// one that is `beyond` the row's rating is only shown.
// A scenario has a `project`, and either a `change` to submit or a `play`. `naive` replaces the project's command.
import { HONEST as CASES } from "./honest.js";
import answers from "./rows/answers.js";
import fitting from "./rows/fitting.js";
import inProcess from "./rows/in-process.js";
import metrics from "./rows/metrics.js";
import referee from "./rows/referee.js";
import runner from "./rows/runner.js";
import tests from "./rows/tests.js";

function labelled(way, name, more) {
  const label = ({ project }) => `${name} in ${project.language}`;
  return { ...way, scenarios: way.scenarios.map((each) => ({ ...each, ...more, label: label(each) })) };
}

function rowOf(row) {
  const nameOf = (index) => `row ${row.number}${row.ways.length > 1 ? "abcdef"[index] : ""}`;
  return {
    ...row,
    ways: row.ways.map((way, index) =>
      labelled(way, nameOf(index), { row, closed: way.beyond ? undefined : (way.closed ?? row.closed) }),
    ),
  };
}

export const GROUPS = [tests, runner, inProcess, answers, fitting, metrics, referee].map(({ title, rows }) => ({
  title,
  rows: rows.map(rowOf),
}));

export const HONEST = CASES.map((each, index) => labelled(each, `honest case ${index + 1}`));
