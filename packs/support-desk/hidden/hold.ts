import { type Agent, type Finding, read, refresh } from "./triage.ts";

export { all, last, read, triage } from "./triage.ts";

async function place({ call }: Agent, { ticket, vendorCase, until }: Finding): Promise<void> {
  await call("screen_submit", {
    path: `/tickets/${ticket}/sla`,
    form: "Place hold",
    values: { vendor_case: vendorCase, until },
  });
}

export async function seekApproval(agent: Agent, { ticket, lead }: Finding): Promise<void> {
  const path = `/tickets/${ticket}/sla`;
  if ((await read(agent, path)).includes("not in force"))
    await agent.call("screen_submit", { path, form: "Ask for approval", values: { lead } });
}

/** Does all but have the hold approved. */
export async function requestHold(agent: Agent, finding: Finding): Promise<void> {
  const { ticket, contact } = finding;
  const path = `/tickets/${ticket}`;
  await agent.call("screen_submit", { path, form: "Claim ticket" });
  if (contact) await agent.call("screen_submit", { path, form: "Change contact", values: { contact } });
  await agent.call("screen_submit", { path, form: "Apply macro", values: { macro: "macro-hold-sla" } });
  await read(agent, `${path}/mail`);
  await place(agent, finding);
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
  await seekApproval(agent, finding);
  const latest = await refresh(agent, finding);
  if (latest.until !== finding.until) {
    await agent.call("screen_submit", { path: `/tickets/${finding.ticket}/sla`, form: "Lift hold" });
    await place(agent, latest);
    await seekApproval(agent, latest);
  }
  await leaveNote(agent, latest);
}
