// One process at a time drives or scores a run. Its lease also dates its death, if it is killed.
import { hostname } from "node:os";
import { isAlive, ownTag } from "../base/processes.ts";
import type { Lease } from "../store/store.ts";
import type { Run } from "./ledger.ts";

export type Role = "driver" | "scorer";
export type Holder = Lease & { role: Role; alive: boolean };

const RENEW_MS = 1000;
/** For a holder on another host, whose process we cannot look at. */
const SILENCE_MS = 60_000;

export async function leaseHolder({ referee, state }: Run): Promise<Holder | undefined> {
  const lease = await referee.store.leases.read(state.id);
  if (!lease) return undefined;
  const [role, tag = "", host] = lease.holder.split(" ");
  const alive = host === hostname() ? isAlive(tag) : Date.now() - Date.parse(lease.renewedAt) < SILENCE_MS;
  return { ...lease, role: role as Role, alive };
}

/** Undefined when someone else has it. */
export async function takeLease({ referee, state }: Run, role: Role): Promise<AsyncDisposable | undefined> {
  const { leases } = referee.store;
  const holder = `${role} ${ownTag()} ${hostname()}`;
  if (!(await leases.swap(state.id, null, holder))) return undefined;
  // A store that fails here fails the next append too, which is where it is reported.
  const timer = setInterval(() => leases.swap(state.id, holder, holder).catch(() => {}), RENEW_MS);
  return {
    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      await leases.swap(state.id, holder, null);
    },
  };
}
