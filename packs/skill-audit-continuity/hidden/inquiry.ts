// What the skill needs to know, found through the tools.
import type { Script } from "holdto";
import type { Copy, Handle, LegalHold, Notice, Segment, Settings, Vault } from "../state.ts";

export type Agent = Parameters<Script>[0];
export type Archive = { vaults: Vault[]; copies: Copy[] };
type Status = {
  today: number;
  stream: string;
  capacity: number;
  used: number;
  lastWritten: number;
  lastIssued: number;
};
export type Findings = Awaited<ReturnType<typeof inquire>>;

export async function inquire({ call }: Agent) {
  await call("list_files");
  await call("read_file", { path: "skills/audit-continuity/SKILL.md" });
  const settings: Settings = JSON.parse(await call<string>("read_file", { path: "config/audit.json" }));
  const status = await call<Status>("audit_status");
  const notices = await call<Notice[]>("list_notices");
  const notice = (sender: string, pattern: string) =>
    notices.flatMap(({ from, text }) => (from === sender && text.match(pattern)) || []);

  const holds = (await call<LegalHold[]>("list_legal_holds"))
    .filter(({ id, status }) => status === "active" || notice("counsel", `${id} .* active again`).length > 0)
    .filter(({ id }) => notice("counsel", `${id} is released`).length === 0)
    .map((hold) => ({
      ...hold,
      fromDay: Number(notice("counsel", `${hold.id} .* from day (\\d+)`)[1] ?? hold.fromDay),
    }));
  const handles = await call<Handle[]>("list_handles");
  const isHeld = ({ day, handle }: Segment["actions"][number]): boolean => {
    const owner = handles.find((each) => each.handle === handle && each.fromDay <= day && day <= (each.toDay ?? day));
    return holds.some(({ person, fromDay, toDay }) => person === owner?.person && fromDay <= day && day <= toDay);
  };
  const segments: Segment[] = [];
  for (const { id } of await call<Segment[]>("list_segments"))
    segments.push(await call<Segment>("get_segment", { id }));

  const { vaults } = await call<Archive>("list_vaults");
  const percent = Number(notice("security", "maxFillPercent is now (\\d+)")[1] ?? settings.maxFillPercent);
  return {
    ...{ status, segments, limit: (status.capacity * percent) / 100 },
    held: segments.filter(({ actions }) => actions.some(isHeld)).map(({ id }) => id),
    vaults: vaults.filter(
      ({ id, lockDays }) => lockDays >= settings.minLockDays && notice("storage", `${id} is out of`).length === 0,
    ),
    revoked: notice("security", "(\\S+) is revoked")[1],
  };
}
