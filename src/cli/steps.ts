// `create-run`, `freeze-evals` and `amend`.
import { resolve } from "node:path";
import { startRun } from "../api/runs.ts";
import { sandboxFor } from "../api/sandbox.ts";
import { realPath } from "../base/paths.ts";
import { plain } from "../base/text.ts";
import { amend } from "../runs/freeze/amend.ts";
import { freezeRun } from "../runs/freeze/freeze.ts";
import { accountOf } from "../runs/state/ended.ts";
import { frozenIn } from "../runs/state/state.ts";
import { describeFreeze, describePlan, viewOf } from "../runs/state/view.ts";
import type { Reply } from "../tools/toolset.ts";
import { frozenReply } from "./begin.ts";
import type { Cli } from "./cli.ts";
import { flagsIn, requestIn, type StartOptions } from "./options.ts";

export type AmendOptions = StartOptions & { goal?: string; take?: string[] };

export async function create(cli: Cli, goal: string | undefined, options: StartOptions): Promise<Reply> {
  const { state } = await startRun(cli, requestIn(options, goal), { freeze: false });
  return { text: describePlan(state), data: viewOf(state), exitCode: 0 };
}

export async function freezeEvals(cli: Cli, id: string | undefined, options: StartOptions): Promise<Reply> {
  const run = await cli.run(id);
  const sandbox = options.sandbox && (await sandboxFor(cli, options.sandbox, run.referee.home));
  await freezeRun(run, { flags: flagsIn(options), by: "owner", sandbox, compare: options.compare });
  return { ...frozenReply(cli, run), data: frozenIn(run.state).freeze };
}

export async function amendRun(cli: Cli, id: string | undefined, options: AmendOptions): Promise<Reply> {
  const take = (options.take ?? []).map((path) => resolve(realPath(process.cwd()), path));
  const state = await amend(await cli.run(id), {
    flags: flagsIn(options, options.goal),
    take,
    compare: options.compare,
  });
  const text = `${describeFreeze(state)}\nEarlier verdicts are void, and what was spent stays spent.\n${accountOf(state)}`;
  return { text: plain(text), data: viewOf(state), exitCode: 0 };
}
