// From the results on the judged tree to the verdict, and the tree that is delivered.
import type { Digest } from "../base/hash.ts";
import type { Contract } from "../contract/contract.ts";
import type { Frozen } from "./frozen.ts";
import { judgeTree, type Results } from "./judge.ts";
import type { LeftOut, Rebuilt } from "./scope/rebuild.ts";
import { discloseAll, outcomeOf, scoreOf } from "./score.ts";
import type { Verdict } from "./verdict.ts";

type Delivery = { delivered: Digest; carried: string[]; leftOut: LeftOut[] };

/**
 * The agent's test changes go with the work if the checks hold with them too. That includes the hidden ones, since the
 * product can load a file that is named like a test.
 */
async function carryTests(frozen: Frozen<Contract>, { subject, tests, leftOut }: Rebuilt): Promise<Delivery> {
  const paths = new Set(tests.map(({ path }) => path));
  const delivered = await frozen.resources.trees.apply(subject, tests);
  const baselines = frozen.contract.baselines.map(({ doctests, ...rest }) => rest);
  const results = await judgeTree({ ...frozen, contract: { ...frozen.contract, baselines } }, delivered);
  if (results.every((result) => result?.outcome === "met"))
    return { delivered, carried: [...paths], leftOut: leftOut.filter(({ path }) => !paths.has(path)) };
  const why = "with the agent's test changes, the checks fail or lose a frozen test";
  const explained = leftOut.map((left) => (paths.has(left.path) ? { ...left, why } : left));
  return { delivered: subject, carried: [], leftOut: explained };
}

/** `results` are those of `work.subject`, and `digest` is the contract's. */
export async function conclude(
  frozen: Frozen<Contract> & { digest: Digest },
  work: Rebuilt,
  results: Results,
  { agentSandbox, onProgress }: { agentSandbox: string; onProgress(text: string): void },
): Promise<Delivery & { verdict: Verdict }> {
  const { contract, resources, digest } = frozen;
  const { subject } = work;
  const checks = discloseAll(contract, results);
  const [outcome, score] = [outcomeOf(checks), scoreOf(contract, checks)];
  let delivery: Delivery = { delivered: subject, carried: [], leftOut: work.leftOut };
  if (outcome === "met" && work.tests.length > 0) {
    onProgress("Trying the agent's own tests");
    delivery = await carryTests(frozen, work);
  }
  const [{ carried }, { writtenBy }] = [delivery, contract];
  const leftOut = delivery.leftOut.map(({ path }) => path);
  const isolation = { judge: resources.sandbox.name, agent: agentSandbox, notIsolated: resources.sandbox.notIsolated };
  const verdict = { outcome, score, contract: digest, subject, checks, leftOut, carried, isolation, writtenBy };
  return { ...delivery, verdict };
}
