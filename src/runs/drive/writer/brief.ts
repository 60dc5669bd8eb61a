import type { Check } from "../../../contract/contract.ts";
import { kindOfSpec } from "../../../contract/schema.ts";
import { traitsOf } from "../../../judge/checks/kinds.ts";
import type { Plan } from "../../freeze/plan.ts";
import { PROPOSAL_FOLDER } from "../../freeze/proposal.ts";
import type { RunState } from "../../state/state.ts";

const HOW = `## What to write
Put everything in ${PROPOSAL_FOLDER}/. All else that you change in this copy is thrown away.

- checks.yaml: a list under \`checks:\`. Write at least one visible check and one with \`hidden: true\`.
- visible/: files that are laid over the project when your checks run, so visible/test/a.test.js is run as test/a.test.js. Give them new names.
- hidden/: the same, for hidden checks only.
- interface.md: every name, flag, route and format that your checks rely on and the goal does not give. The agent that does the work sees this, and the failures of visible checks. It sees none of your other files.

The kinds of check, the strongest first:

    - { name: a, cases: hidden/a.jsonl, program: node cli.js, hidden: true }  # lines of {"args": [], "stdin": "", "stdout": "", "exit": 0}
    - { name: b, cases: visible/b.jsonl, call: src/sum.js#add }               # lines of {"args": [], "returns": null}; JavaScript or Python
    - { name: c, serve: npm start, probe: node c-probe.js }                   # both get $PORT; the probe exits 0 when satisfied
    - { name: d, serve: npm start, browser: [{ go: / }, { fill: { Name: Ada } }, { click: Save }, { expect: Saved }] }
    - { name: e, tests: node --test test/e.test.js }                          # node:test, Vitest, Jest, Mocha, pytest, unittest, Go, Cargo
    - { name: f, metric: node f.js, atLeast: 0.9 }                            # the last number printed; or timed: true, with atMost in seconds
    - { name: g, command: ./g.sh }

Good checks fail now, and pass for any honest solution: they test behaviour, and ask nothing that the goal and interface.md leave unsaid. Hidden ones use other inputs than visible ones, so that memorising does not pass. Checks have no network, and only the dependencies that are installed now.

## Commands
- \`holdto score\` tries your checks on the untouched project, and spends nothing.
- \`holdto next\` prints this brief again.
- \`holdto ask "QUESTION"\` stops for the owner's answer.
- \`holdto give-up --reason "WHY"\` ends the run if the goal cannot be checked.
If \`holdto\` is not found, use "$HOLDTO_BIN".`;

/** `refusal` is what was wrong with the last try. */
export function writerBrief({ id, goal, answers }: RunState, { draft, outline }: Plan, refusal?: string): string {
  const existing = draft.checks.map(({ spec }) => {
    const what = spec.hidden ? "hidden" : traitsOf({ ...spec, kind: kindOfSpec(spec) } as Check).description;
    return `- ${spec.name}: ${what}`;
  });
  return [
    `# holdto ${id}: you are the eval-writer`,
    "Do not do the work. Write the checks that will decide whether another agent has done it. You are in a copy of the project.",
    ...["", "## The goal", goal],
    ...answers.flatMap(({ question, answer }) => [
      "",
      ...(question ? [`You asked: ${question}`] : []),
      `The owner says: ${answer}`,
    ]),
    ...(existing.length > 0
      ? ["", "## Checks that there are already", ...existing, ...(outline?.conventions ?? [])]
      : []),
    ...(refusal ? ["", "## Your checks so far cannot be used", refusal] : []),
    ...["", HOW, ""],
  ].join("\n");
}
