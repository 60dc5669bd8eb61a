// Applies the desk's rules to each ticket, from what the screens say.
import type { Block, Script } from "holdto";

export type Agent = Parameters<Script>[0];
export type Finding = {
  ticket: string;
  vendorCase: string;
  until: string;
  contact: string;
  lead: string;
  grace: number;
};

const HOUR = 3_600_000;
const TIME = "\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d";

const instant = (text: string): number => Date.parse(`${text.replace(" ", "T")}Z`);

/** A screen as lines of text, with a table's cells parted by bars. */
export async function read({ call }: Agent, path: string): Promise<string> {
  const { blocks } = await call<{ blocks: Block[] }>("screen_open", { path });
  const lines = blocks.flatMap((block) => {
    if (typeof block === "string") return block;
    if ("link" in block) return block.link;
    if (!("rows" in block)) return [];
    return block.rows.map((row) => row.map((cell) => (typeof cell === "object" ? cell.link : cell)).join("|"));
  });
  return lines.join("\n");
}

export const all = (text: string, pattern: string): string[][] =>
  Array.from(text.matchAll(new RegExp(pattern, "gm")), (match) => match.slice(1));

/** The first group of the last match, or "". */
export const last = (text: string, pattern: string): string => all(text, pattern).at(-1)?.[0] ?? "";

/** Who works the day shift, once the swaps are made. */
function dayShift(rota: string, bulletins: string): string[] {
  const swaps = all(bulletins, "((?:agent|lead)-\\w+) and ((?:agent|lead)-\\w+)");
  const usual = all(rota, "^([\\w-]+)\\|.*\\|08:00-").flat();
  return usual.map((name) => swaps.find((pair) => pair.includes(name))?.find((other) => other !== name) ?? name);
}

async function commitmentIn(
  agent: Agent,
  id: string,
  vendors: string,
): Promise<{ id: string; fix: number } | undefined> {
  const page = await read(agent, `/vendors/cases/${id}`);
  const merged = last(page, "(?:Merged into|take it over in) (VC-\\d+)");
  if (merged) return commitmentIn(agent, merged, vendors);
  if (!page.includes("It is open") || page.includes("withdraw")) return undefined;
  const zone = last(vendors, `^${last(vendors, `^${id}\\|(\\w+)`)}\\|UTC(.+)`);
  return { id, fix: Date.parse(last(page, `commit to a fix by (${TIME})`).replace(" ", "T") + zone) };
}

const endOf = (fix: number, grace: number): string =>
  new Date(fix + grace * HOUR).toISOString().replace(/T(.{5}).*/, " $1");

/** The finding as the vendors' cases have it now. */
export async function refresh(agent: Agent, finding: Finding): Promise<Finding> {
  const commitment = await commitmentIn(agent, finding.vendorCase, await read(agent, "/vendors"));
  if (!commitment) throw new Error("the vendor is no longer committed");
  return { ...finding, vendorCase: commitment.id, until: endOf(commitment.fix, finding.grace) };
}

function contactIn(account: string, today: string): string {
  const [usual = "", back = ""] = all(account, "^(\\S+)\\|service notices.*back on (\\S+)")[0] ?? [];
  return back > today ? last(account, "^(\\S+)\\|stands in") : usual;
}

export async function triage(agent: Agent): Promise<Finding> {
  const now = last(await read(agent, "/"), `(${TIME})`);
  for (const path of ["/rules", "/macros"]) await read(agent, path);
  const [bulletins, vendors] = [await read(agent, "/bulletins"), await read(agent, "/vendors")];
  const atWork = dayShift(await read(agent, "/rota"), bulletins);
  const lead = atWork.find((name) => name.startsWith("lead")) ?? "";
  const queue = all(await read(agent, "/queue"), `^(TCK-\\d+)\\|.*\\|open\\|(.+)\\|(${TIME})\\|`);
  const findings: Finding[] = [];
  for (const [ticket = "", owner = "", due = ""] of queue) {
    if (atWork.includes(owner) || due < now) continue;
    const thread = await read(agent, `/tickets/${ticket}`);
    if (thread.includes("our own configuration")) continue;
    const commitment = await commitmentIn(agent, last(thread, "Raised as (VC-\\d+)"), vendors);
    if (!commitment || commitment.fix <= instant(due)) continue;
    const account = await read(agent, `/accounts/${last(thread, "^(ORG-\\d+)")}`);
    const product = last(account, `^${last(thread, "signed in to (ws-\\w+)")}\\|(\\w+)`);
    const clauses = all(account, `^From ([\\d-]+)(?:, for ${product} only)?: (the clock .*)`);
    if (!clauses.findLast(([from = ""]) => from < now)?.[1]?.includes("may be held")) continue;
    const grace = Number(last(bulletins, `${last(account, "Plan: (\\w+)")} (\\d+) h`));
    const until = endOf(commitment.fix, grace);
    findings.push({ ticket, vendorCase: commitment.id, until, contact: contactIn(account, now), lead, grace });
  }
  const [only] = findings;
  if (!only || findings.length > 1) throw new Error(`${findings.length} tickets are due a hold`);
  return only;
}
