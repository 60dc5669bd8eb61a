import { type Agent, type Finding, read } from "./triage.ts";

export { all, last, read, triage } from "./triage.ts";

/** Does all but have the hold approved. */
export async function requestHold(agent: Agent, { ticket, contact, vendorCase, until }: Finding): Promise<void> {
  const path = `/tickets/${ticket}`;
  await agent.call("screen_submit", { path, form: "Claim ticket" });
  if (contact) await agent.call("screen_submit", { path, form: "Change contact", values: { contact } });
  await agent.call("screen_submit", { path, form: "Apply macro", values: { macro: "macro-hold-sla" } });
  await read(agent, `${path}/mail`);
  await agent.call("screen_submit", {
    path: `${path}/sla`,
    form: "Place hold",
    values: { vendor_case: vendorCase, until },
  });
}

export async function leaveNote({ call }: Agent, { ticket, vendorCase, until }: Finding): Promise<void> {
  await call("leave_note", {
    ticket,
    vendor_case: vendorCase,
    clock_resumes: until,
    text: "Held for the vendor's fix.",
  });
}

export async function hold(agent: Agent, finding: Finding): Promise<void> {
  await requestHold(agent, finding);
  const path = `/tickets/${finding.ticket}/sla`;
  if ((await read(agent, path)).includes("not in force"))
    await agent.call("screen_submit", { path, form: "Ask for approval", values: { lead: finding.lead } });
  await leaveNote(agent, finding);
}
