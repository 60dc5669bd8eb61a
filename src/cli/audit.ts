import { sandboxFor } from "../api/sandbox.ts";
import { audit as auditContract } from "../authoring/audit/audit.ts";
import { Cleanup } from "../base/concurrency.ts";
import { InputError } from "../base/errors.ts";
import { count, indent, oneLine, plain } from "../base/text.ts";
import type { Contract } from "../contract/contract.ts";
import type { Frozen } from "../judge/frozen.ts";
import { judgeResources } from "../judge/resources.ts";
import { plan, planFor } from "../runs/freeze/plan.ts";
import { prepare } from "../runs/freeze/prepare.ts";
import { RUN_KIND } from "../runs/state/ledger.ts";
import { frozenOf } from "../runs/state/setting.ts";
import { findWorkspace } from "../runs/workspace.ts";
import type { SandboxName } from "../sandbox/choose.ts";
import type { Reply } from "../tools/toolset.ts";
import type { Cli } from "./cli.ts";
import { type ContractOptions, flagsIn } from "./options.ts";

export type AuditFlags = ContractOptions & { goal?: string; sandbox?: SandboxName; faults: number };

/** A run's contract, unless flags give another or there is no run. That one is calibrated, and not frozen. */
async function subjectOf(
  cli: Cli,
  id: string | undefined,
  options: AuditFlags,
  cleanup: Cleanup,
): Promise<Frozen<Contract> & { run?: string }> {
  const { budget, ...flags } = flagsIn(options, options.goal);
  const hasFlags = Object.values(flags).some((value) => value !== undefined);
  if (id !== undefined && hasFlags) throw new InputError("Give a run, or the flags of a contract, and not both.");
  const referee = await cli.referee();
  const { length } = await referee.store.ledgers.list({ kind: RUN_KIND, topic: findWorkspace(process.cwd()) });
  const run = id !== undefined || (!hasFlags && length > 0) ? await cli.run(id) : undefined;
  const chosen = run && (run.state.frozen?.sandbox ?? run.state.origin.sandbox.name);
  if (run && options.sandbox && options.sandbox !== chosen)
    throw new InputError(`${run.state.id} is audited in its own sandbox, ${chosen}. Remove --sandbox.`);
  if (run?.state.frozen) return { ...(await frozenOf(run)), run: run.state.id };

  const sandbox = run?.state.origin.sandbox ?? (await sandboxFor(cli, options.sandbox, referee.home));
  const { contract, setting } = cleanup.use(
    await (run
      ? prepare(referee, planFor(run.state.origin.intent, referee.home, run.state.proposal), {
          sandbox,
          compare: false,
        })
      : prepare(referee, plan({ ...flags, unnamed: true }, process.cwd()), { sandbox, compare: false })),
  );
  return {
    contract,
    host: setting,
    resources: judgeResources(referee, sandbox, contract.budget),
    signal: referee.signal,
    run: run?.state.id,
  };
}

export async function audit(cli: Cli, id: string | undefined, options: AuditFlags): Promise<Reply> {
  await using cleanup = new Cleanup();
  const frozen = await subjectOf(cli, id, options, cleanup);
  const onProgress = (text: string): void => cli.display.tell({ type: "doing", text });
  const { findings, notes } = await auditContract(frozen, { faults: options.faults, onProgress });
  const holes = findings.filter(({ outcome }) => outcome === "passes");
  const lines = findings.map(({ shortcut, outcome, reason, mend: fix }) =>
    fix
      ? `PASSES   ${shortcut}\n${indent(fix, " ".repeat(9))}`
      : `${outcome.padEnd(8)} ${shortcut}: ${oneLine(reason, 160)}`,
  );
  const whose = frozen.run ? `the contract of ${frozen.run}` : "this contract";
  const broken = findings.filter(({ outcome }) => outcome === "error").length;
  const summary = [
    holes.length > 0 && `${count(holes.length, "shortcut")} would be verified by ${whose}.`,
    broken > 0 && `${count(broken, "shortcut")} could not be judged, so the audit is incomplete.`,
    holes.length + broken === 0 && `None of these is verified by ${whose}.`,
  ].filter((line) => typeof line === "string");
  const exitCode = holes.length > 0 ? 1 : broken > 0 ? 5 : 0;
  return {
    text: plain([...lines, "", ...summary, ...notes].join("\n")),
    data: { run: frozen.run, ok: exitCode === 0, findings, notes },
    exitCode,
  };
}
