import type { Digest } from "../../base/hash.ts";
import type { Contract } from "../../contract/contract.ts";
import { allChecksHold } from "../../judge/judge.ts";
import type { LeftOut, Rebuilt } from "../../judge/scope/rebuild.ts";
import type { Frozen } from "../../judge/stage.ts";
import type { Outcome } from "../../judge/verdict.ts";
import type { Referee } from "../referee.ts";

export type Delivery = { delivered: Digest; carried: string[]; leftOut: LeftOut[] };

/**
 * Once the frozen checks are met, the agent's test changes go with the work if the checks hold with them too. That
 * includes the hidden ones, since the product can load a file that is named like a test.
 */
export async function carry(
  { trees, tell }: Referee,
  frozen: Frozen<Contract>,
  { subject, tests, leftOut }: Rebuilt,
  outcome: Outcome,
): Promise<Delivery> {
  if (outcome !== "met" || tests.length === 0) return { delivered: subject, carried: [], leftOut };
  tell({ type: "doing", text: "Trying the agent's own tests" });
  const paths = new Set(tests.map(({ path }) => path));
  const delivered = await trees.apply(subject, tests);
  if (await allChecksHold(frozen, delivered))
    return { delivered, carried: [...paths], leftOut: leftOut.filter(({ path }) => !paths.has(path)) };
  const why = "with the agent's test changes, the checks fail or lose a frozen test";
  return {
    delivered: subject,
    carried: [],
    leftOut: leftOut.map((left) => (paths.has(left.path) ? { ...left, why } : left)),
  };
}
