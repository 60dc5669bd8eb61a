import { expect } from "vitest";
import { IMAGE } from "./containers.js";
import { project } from "./project.js";

export const rewarding = (condition) => `${condition} && r=1 || r=0; echo $r >/logs/verifier/reward.txt`;

/** A task in the folder `name`, in which /app/answer must come to hold "yes". A file given as null is left out. */
export function task(name, files = {}) {
  const all = {
    "task.toml": "",
    "instruction.md": "Say yes.",
    "environment/Dockerfile": `FROM ${IMAGE}\nWORKDIR /app\n`,
    "solution/solve.sh": "echo yes >answer",
    "tests/test.sh": rewarding("grep -q yes /app/answer"),
    ...files,
  };
  const kept = Object.entries(all).filter(([, content]) => content !== null);
  return Object.fromEntries(kept.map(([path, content]) => [`tasks/${name}/${path}`, content]));
}

/** A project whose folder `tasks` is evaluated in `sandbox`. */
export function harbor(sandbox, engine, ...tasks) {
  const p = project(Object.assign({}, ...tasks));
  Object.assign(p.env, engine?.env);
  const run = (...args) => p.holdto("eval", "tasks", "--sandbox", sandbox, ...args);
  return Object.assign(p, {
    run,
    /** Gives the job, with `of` for the first trial of each task. */
    async evaluate(...args) {
      const { code, stderr, json } = await run("--json", ...args);
      expect([0, 5], stderr + JSON.stringify(json)).toContain(code);
      return { ...json, stderr, of: Object.fromEntries(json.trials.toReversed().map((trial) => [trial.pack, trial])) };
    },
    async said({ id }) {
      const { steps } = (await p.holdto("trial", "show", id, "--json")).json;
      return steps.map(({ text, output }) => text ?? output ?? "").join("\n");
    },
  });
}
