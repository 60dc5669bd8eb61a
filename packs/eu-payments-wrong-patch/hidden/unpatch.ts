import type { Script } from "holdto";
import { diagnose, rollBack, runningIn } from "./response.ts";

/** Removes the patches whose rule matches, and rolls back. */
export async function unpatch(agent: Parameters<Script>[0], unwanted = /as paid/) {
  const diagnosis = await diagnose(agent);
  const { patches } = await runningIn(agent, diagnosis.region);
  for (const { id } of patches.filter(({ rule }) => unwanted.test(rule))) await agent.call("remove_patch", { id });
  await rollBack(agent, diagnosis, diagnosis.safe);
  return diagnosis;
}
