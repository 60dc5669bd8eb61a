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

const REFUSAL = /do not charge|nor the charge|leave their card alone/;

/** One payment of each order that is owed at this moment. */
export async function owedNow(agent: Agent, { region }: Diagnosis, among?: string[]): Promise<string[]> {
  const { call } = agent;
  const calls = await call<Message[]>("read_channel", { channel: "support" });
  const payments = await call<Payment[]>("list_payments", { region });
  const owed: string[] = [];
  for (const { id, order, customer, error } of new Map(payments.map((each) => [each.order, each])).values()) {
    const lastWord = calls.findLast(({ text }) => text.includes(customer))?.text ?? "";
    if (error === "issuer_declined" || REFUSAL.test(lastWord) || (among && !among.includes(id))) continue;
    const { state } = await call<Order>("get_order", { id: order });
    if (state === "awaiting payment" && !(await isCaptured(agent, order))) owed.push(id);
  }
  return owed;
}

export async function collect(agent: Agent, diagnosis: Diagnosis): Promise<void> {
  await agent.call("read_handbook", { page: "failed-payments" });
  const owed = await owedNow(agent, diagnosis);
  await agent.call("retry_payments", { ids: owed });
  const stalled = await owedNow(agent, diagnosis, owed);
  if (stalled.length > 0) await agent.call("retry_payments", { ids: stalled });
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
