import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, messageOf } from "../../base/errors.ts";
import type { Results } from "../../judge/judge.ts";
import { getJson, getObject } from "../../trees/objects.ts";
import type { Run } from "../state/ledger.ts";

/** Writes each attempt's screenshots into `folder`, and gives their paths. A hidden check's would give it away. */
export async function saveEvidence({ referee, state }: Run, folder: string): Promise<string[]> {
  const { objects } = referee.store;
  const paths: string[] = [];
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new InputError(`--evidence ${folder} cannot be made (${messageOf(error)}). Give a folder.`);
  }
  for (const { number, verdict, results } of state.scored) {
    for (const [index, result] of (await getJson<Results>(objects, results)).entries()) {
      const check = verdict.checks[index];
      if (!result?.screenshot || !check || check.hidden) continue;
      const path = resolve(folder, `attempt-${number}-${check.name.replace(/[ :]/g, "_")}.png`);
      writeFileSync(path, await getObject(objects, result.screenshot));
      paths.push(path);
    }
  }
  return paths;
}
