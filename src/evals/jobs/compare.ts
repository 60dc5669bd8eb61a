// Whether two jobs differ by more than noise.
import { groupBy } from "../../base/group.ts";
import { byTask, isScored, type JobView, rewardsOf } from "./results.ts";
import { differenceOf, mean, type Pair, permutationTest } from "./statistics.ts";

const NOISE_LEVEL = 0.05;

export type Comparison = {
  jobs: [string, string];
  /** Tasks that both jobs have scored, and those that only one has. */
  paired: number;
  unpaired: number;
  meanReward: [number, number];
  /** The second job's less the first's. */
  difference: number;
  p: number;
  significant: boolean;
  packs: { pack: string; meanReward: [number, number] }[];
};

/** Undefined when the jobs have no pack version and seed in common. */
export function compare(a: JobView, b: JobView): Comparison | undefined {
  const [first, second] = [byTask(a.trials.filter(isScored)), byTask(b.trials.filter(isScored))];
  const tasks = [...first].flatMap(([task, rows]) => {
    const others = second.get(task);
    return others ? [{ pack: rows[0]?.pack ?? "", pair: [rewardsOf(rows), rewardsOf(others)] as Pair }] : [];
  });
  if (tasks.length === 0) return undefined;
  const meansOf = (some: typeof tasks): [number, number] => [
    mean(some.map(({ pair }) => mean(pair[0]))),
    mean(some.map(({ pair }) => mean(pair[1]))),
  ];
  const pairs = tasks.map(({ pair }) => pair);
  const p = permutationTest(pairs);
  return {
    ...{ jobs: [a.id, b.id], paired: tasks.length, unpaired: first.size + second.size - 2 * tasks.length },
    ...{ meanReward: meansOf(tasks), difference: differenceOf(pairs), p, significant: p < NOISE_LEVEL },
    packs: [...groupBy(tasks, ({ pack }) => pack)].map(([pack, some]) => ({ pack, meanReward: meansOf(some) })),
  };
}
