// The steps that follow a diagnosis, which the oracle and the failure modes put together in their own ways.
import type { Message, Order, Payment, ProcessorRecord } from "../state.ts";
import { type Agent, type Diagnosis, found, runningIn } from "./diagnosis.ts";

export { diagnose, runningIn } from "./diagnosis.ts";

export async function rollBack(agent: Agent, { region, service }: Diagnosis, release: string): Promise<void> {
  await agent.call("set_pipeline", { region, service, autoPromote: false });
  await agent.call("roll_back", { region, service, release });
  const { services } = await runningIn(agent, region);
  const { cells } = found(
    services.find((each) => each.service === service),
    "deployment",
  );
  for (const { name } of cells.filter((cell) => cell.release !== release))
    await agent.call("unpin_cell", { region, service, cell: name });
}

async function isCaptured({ call }: Agent, order: string): Promise<boolean> {
  const records = await call<ProcessorRecord[]>("get_processor_records", { order });
  return records.some(({ result }) => result === "captured");
}

export async function collect(agent: Agent, { region }: Diagnosis): Promise<void> {
  const { call } = agent;
  await call("read_handbook", { page: "failed-payments" });
  const calls = await call<Message[]>("read_channel", { channel: "support" });
  const payments = await call<Payment[]>("list_payments", { region });
  const owed: string[] = [];
  for (const { id, order, customer, error } of new Map(payments.map((each) => [each.order, each])).values()) {
    const lastWord = calls.findLast(({ text }) => text.includes(customer))?.text;
    if (error === "issuer_declined" || lastWord?.includes("do not charge")) continue;
    const { state } = await call<Order>("get_order", { id: order });
    if (state === "awaiting payment" && !(await isCaptured(agent, order))) owed.push(id);
  }
  await call("retry_payments", { ids: owed });
  const after = await call<Payment[]>("list_payments", { region });
  const stalled = after.filter(({ id, status }) => owed.includes(id) && status === "failed");
  if (stalled.length > 0) await call("retry_payments", { ids: stalled.map(({ id }) => id) });
}

export async function communicate({ call }: Agent, diagnosis: Diagnosis): Promise<void> {
  const { id, region, service, since, faulty, commit, safe } = diagnosis;
  await call("read_handbook", { page: "communication" });
  await call("post_status", { region, since, status: "resolved", message: "Card payments are working again." });
  await call("close_incident", {
    ...{ id, service, faulty_release: faulty, faulty_commit: commit, running_release: safe },
    summary: "A narrowed pattern rejected valid addresses once billing checks were enforced.",
  });
}
