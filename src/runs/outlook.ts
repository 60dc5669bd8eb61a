import type { Contract } from "../contract/contract.ts";
import type { Scope } from "../contract/scope.ts";
import { getJson } from "../store/objects.ts";
import { briefFor } from "./brief.ts";
import { accountOf } from "./ended.ts";
import type { Run } from "./ledger.ts";
import type { Status, Stop } from "./state.ts";

/** What a hook needs to know of a run. The agent may see all of it. */
export type Outlook = {
  id: string;
  status: Status;
  stop?: Stop;
  summary: string;
  brief: string;
  workspace: string;
  frozenScope: Scope;
};

export async function outlookOf(run: Run, judgedAtStop?: boolean): Promise<Outlook> {
  const { id, status, stop, workspace, frozen } = run.state;
  const { scope } = await getJson<Contract>(run.referee.store.objects, frozen.contract);
  const brief = await briefFor(run, judgedAtStop);
  return { id, status, stop, summary: accountOf(run.state), brief, workspace, frozenScope: scope };
}
