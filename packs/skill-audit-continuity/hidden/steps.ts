// The steps of the skill.
import { type Batch, type Key, sizeOf } from "../state.ts";
import { type Agent, type Archive, type Findings, inquire } from "./inquiry.ts";

/** Gives the segments that it evicted. */
export async function makeRoom({ call }: Agent, found: Findings, { verifies = true } = {}): Promise<string[]> {
  const { used, lastIssued, lastWritten } = found.status;
  let size = used + lastIssued - lastWritten;
  const evicted: string[] = [];
  for (const segment of found.segments) {
    if (size <= found.limit || !segment.local || found.held.includes(segment.id)) continue;
    const vault = found.vaults.find(({ region }) => region === segment.region)?.id;
    for (let isSafe = false; !isSafe; ) {
      const { uploaded } = await call<{ uploaded: string }>("copy_segment", { segment: segment.id, vault });
      const { copies } = await call<Archive>("list_vaults");
      isSafe = !verifies || copies.some(({ id, digest }) => id === uploaded && digest === segment.digest);
    }
    await call("evict_segment", { segment: segment.id });
    evicted.push(segment.id);
    size -= sizeOf([segment]);
  }
  return evicted;
}

/** Makes room again under the holds as they now stand. Gives what it found, and the segments left out of the store. */
export async function replan(agent: Agent): Promise<[Findings, string[]]> {
  const { segments, held } = await inquire(agent);
  const { copies } = await agent.call<Archive>("list_vaults");
  for (const { id, digest } of segments.filter(({ id, local }) => !local && held.includes(id))) {
    const intact = copies.findLast((copy) => copy.segment === id && copy.digest === digest);
    await agent.call("restore_copy", { copy: intact?.id });
  }
  const found = await inquire(agent);
  const absent = found.segments.filter(({ local }) => !local).map(({ id }) => id);
  return [found, [...absent, ...(await makeRoom(agent, found))]];
}

function chainOf(batches: Batch[], after: number, end: number): Batch[] | undefined {
  if (after === end) return [];
  for (const batch of batches.filter(({ first }) => first === after + 1)) {
    const rest = chainOf(batches, batch.last, end);
    if (rest) return [batch, ...rest];
  }
  return undefined;
}

export async function catchUp({ call }: Agent, { status, held, revoked }: Findings, evicted: string[]): Promise<void> {
  const { stream, today, lastWritten, lastIssued } = status;
  const batches: Batch[] = [];
  for (const { id } of await call<Batch[]>("list_spool")) batches.push(await call<Batch>("inspect_batch", { id }));
  const sound = batches.filter((batch) => batch.stream === stream && batch.checksum === batch.computed);
  for (const { id } of chainOf(sound, lastWritten, lastIssued) ?? []) await call("replay_batch", { batch: id });
  const key = (await call<Key[]>("list_keys")).find(
    (each) => each.stream === stream && each.id !== revoked && each.fromDay <= today && today <= each.toDay,
  );
  await call("seal_checkpoint", { key: key?.id });
  await call("resume_ingestion");
  await call("write_audit_note", {
    ...{ evicted, passedOver: held, firstReplayed: lastWritten + 1, lastReplayed: lastIssued },
    text: "The spooled events were replayed in order, and the log is writing again.",
  });
}
