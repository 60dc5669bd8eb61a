// A Harbor task as a bench. Its trials are graded as they are played, since no tree can hold a running machine.
import { InputError, PackFault } from "../../../base/errors.ts";
import { once } from "../../../base/once.ts";
import type { Harbor } from "../../../packs/harbor/task.ts";
import type { Pack } from "../../../packs/pack.ts";
import type { Bench, Harness } from "../task.ts";
import { Blueprints } from "./blueprints.ts";
import { calibrate } from "./calibrate.ts";
import { conduct, hasOracle, isOracle, solution } from "./conduct.ts";
import { gradeOf } from "./grade.ts";

export async function harborBench(harness: Harness, pack: Pack, task: Harbor): Promise<Bench> {
  const refuse = (): never => {
    throw new InputError(`${pack.key} is a Harbor task, which only \`holdto eval\` can play and grade.`);
  };
  const bench = { pack, open: refuse, grade: refuse };
  const refused = (refusal: string): Bench => {
    const ready = (): Promise<never> => Promise.reject(new PackFault(refusal));
    return { ...bench, refusal, ready, scripted: () => ready };
  };
  if ("fault" in task) return refused(task.fault);

  const setup = {
    harness,
    task,
    instructions: pack.instructions,
    minutes: pack.maxMinutes,
    blueprints: new Blueprints(harness),
  };
  try {
    await setup.blueprints.vet(task);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return refused(error.message.startsWith("Its ") ? `${pack.key}: ${error.message}` : error.message);
  }
  const ready = once(() => calibrate(setup));
  return {
    ...bench,
    ready,
    scripted: () => solution(task),
    async conduct(play) {
      if (isOracle(play.agent) && !hasOracle(task)) throw new PackFault(`${pack.key} has no solution/solve.sh.`);
      const { key, ...grade } = await gradeOf(setup, await conduct(setup, play), await ready());
      return grade;
    },
  };
}
