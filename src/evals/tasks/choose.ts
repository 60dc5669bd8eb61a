import { InputError } from "../../base/errors.ts";
import type { Pack } from "../../packs/pack.ts";
import { compose } from "../trials/composition.ts";
import { gradeWork } from "../trials/grade.ts";
import type { Harness } from "./harness.ts";
import type { StoredWork, Task } from "./task.ts";

/** For a workspace or a world. */
export async function storedTaskFor(harness: Harness, pack: Pack): Promise<Task & StoredWork> {
  if (pack.harbor) throw new InputError(`${pack.key} is a Harbor task, which only \`holdto eval\` can play and grade.`);
  const task =
    pack.kind === "work"
      ? await (await import("./world/task.ts")).worldTask(harness, pack)
      : (await import("./workspace/task.ts")).workspaceTask(harness, pack);
  return {
    ...task,
    async play(play, { seed, composition }) {
      const environment = task.open(seed);
      const review = await compose(play, environment, pack, composition);
      const work = environment.work();
      play.recorder.rollout.work = work;
      return { review, grade: () => gradeWork(harness, task, work, seed, review) };
    },
  };
}

export async function taskFor(harness: Harness, pack: Pack): Promise<Task> {
  if (!pack.harbor) return storedTaskFor(harness, pack);
  return (await import("./harbor/task.ts")).harborTask(harness, pack, pack.harbor);
}
