// A Harbor task's trials are graded as they are played, since no tree can hold a running machine.
import { InputError, PackFault } from "../../../base/errors.ts";
import { once } from "../../../base/once.ts";
import type { Harbor } from "../../../packs/harbor/task.ts";
import type { Pack } from "../../../packs/pack.ts";
import type { Harness } from "../harness.ts";
import type { Task } from "../task.ts";
import { calibrate } from "./calibrate.ts";
import { gradeOf } from "./grade.ts";
import { Images } from "./images.ts";
import { hasOracle, isOracle, playSteps, solution } from "./play.ts";

/** One that cannot be built or read here. Each of its trials ends as an error, with the reason. */
function unplayable(pack: Pack, refusal: string): Task {
  return { pack, refusal, scripted: () => solution({}), play: () => Promise.reject(new PackFault(refusal)) };
}

export async function harborTask(harness: Harness, pack: Pack, task: Harbor): Promise<Task> {
  if ("fault" in task) return unplayable(pack, task.fault);
  const setup = {
    harness,
    task,
    instructions: pack.instructions,
    minutes: pack.maxMinutes,
    images: new Images(harness),
  };
  try {
    await setup.images.vet(task);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return unplayable(pack, error.message.startsWith("Its ") ? `${pack.key}: ${error.message}` : error.message);
  }
  const ready = once(() => calibrate(setup));
  return {
    pack,
    ready,
    scripted: () => solution(task.solutionEnv),
    async play(play) {
      if (isOracle(play.agent) && !hasOracle(task)) throw new PackFault(`${pack.key} has no solution/solve.sh.`);
      const { key, ...grade } = await gradeOf(setup, await playSteps(setup, play), await ready());
      return { grade: async () => grade };
    },
  };
}
