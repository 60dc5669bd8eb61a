import type { Random } from "holdto";
import {
  type Account,
  DAY,
  type Entry,
  HOUR,
  NOBODY,
  NOW,
  PLANS,
  PRODUCTS,
  type State,
  stamp,
  type Ticket,
  type Vendor,
  type VendorCase,
  type Workspace,
} from "./state.ts";
import { createBulletins, HOLDS_ALLOWED, HOLDS_BARRED, STORIES, type Story, SUBJECTS } from "./stories.ts";

const FIRST_SEEDS_TICKET = 440;
const VENDORS: Vendor[] = [
  { name: "Mockcom", offset: -7 * HOUR },
  { name: "Simtel", offset: 5.5 * HOUR },
  { name: "Testnet", offset: 9 * HOUR },
];

const day = (at: number): string => stamp(at).slice(0, 10);

/** `notified` takes service notices today. Mail to the `requester` bounces. */
function createAccount(random: Random, id: string, { terms = [true, true], scope }: Story) {
  const [signed, amended] = terms;
  const names = random.shuffle(["north", "south", "west"]);
  const workspaces = random.shuffle(PRODUCTS).map((product, at) => ({ name: `ws-${names[at]}`, product }));
  const [failing, reported] = workspaces as [Workspace, Workspace];
  const only = scope ? `, for ${{ failing, reported }[scope].product} only` : "";
  const clause = (isAllowed: boolean): string => (isAllowed ? HOLDS_ALLOWED : HOLDS_BARRED);
  const [requester, billing, away, cover] = random
    .shuffle([1, 2, 3, 4])
    .map((n) => `person-${n}@${id.toLowerCase()}.example`) as [string, string, string, string];
  const isAway = random.next() < 0.5;
  const back = day(NOW + (isAway ? 4 : -2) * DAY);
  const account: Account = {
    id,
    plan: random.pick(PLANS),
    workspaces: random.shuffle(workspaces),
    contract: [
      `From 2030-01-01: ${clause(signed)}.`,
      signed === amended ? "From 2031-02-01: ten more seats." : `From 2031-02-01${only}: ${clause(amended)}.`,
      ...(random.next() < 0.5 ? [`From 2031-07-01: ${clause(!amended)}.`] : []),
    ],
    contacts: random.shuffle([
      { name: requester, duty: "technical questions", reachable: false },
      { name: billing, duty: "billing notices", reachable: true },
      { name: away, duty: `service notices; on leave, back on ${back}`, reachable: true },
      { name: cover, duty: `stands in for ${away} during leave`, reachable: true },
    ]),
  };
  return { account, requester, notified: isAway ? cover : away, failing: failing.name, reported: reported.name };
}

/** The first is the one that the ticket cites, and the last the one that is being worked in. */
function createVendorCases(random: Random, { vendorCase: kind }: Story, number: number, due: number) {
  const { name: vendor, offset } = random.pick(VENDORS);
  const says = (ago: number, text: string): Entry => ({ at: NOW - ago * HOUR, from: vendor, text });
  const commits = (ago: number, at: number): Entry =>
    says(ago, `We commit to a fix by ${stamp(at + offset)}, our time.`);
  const fix = kind === "early" ? due - HOUR : NOW + random.int(30, 70) * HOUR;
  const first = commits(30, NOW + random.int(20, 28) * HOUR);
  const [id, next] = [`VC-${number}`, `VC-${number + 1}`];
  const open = (at: string, ...updates: Entry[]): VendorCase => ({ id: at, vendor, status: "open", updates });
  const hope = says(
    2,
    `With luck it could be as soon as ${stamp(fix - 6 * HOUR + offset)}, but that is no commitment.`,
  );
  const cases: Record<NonNullable<Story["vendorCase"]> | "plain", VendorCase[]> = {
    plain: [open(id, first, commits(5, fix), hope)],
    early: [open(id, first, commits(5, fix))],
    undated: [open(id, first, says(4, "We withdraw that time, and cannot give another yet."))],
    fixed: [{ ...open(id, first, says(1, "The fix is out. Please confirm with your customer.")), status: "fixed" }],
    merged: [
      { ...open(id, first, says(18, `Merged into ${next}.`)), status: "merged" },
      open(next, commits(17, fix - 4 * HOUR), commits(5, fix), hope),
    ],
  };
  return { cases: cases[kind ?? "plain"], fix };
}

/** Another vendor, in another time zone, takes over and needs longer. */
function createRevision(random: Random, from: VendorCase, id: string, was: number) {
  const { name: vendor, offset } = random.pick(VENDORS.filter(({ name }) => name !== from.vendor));
  const fix = was + random.int(7, 30) * HOUR;
  const text = `We commit to a fix by ${stamp(fix + offset)}, our time. A workaround may be ready by ${stamp(fix - 5 * HOUR + offset)}.`;
  const to: VendorCase = { id, vendor, status: "open", updates: [{ at: NOW, from: vendor, text }] };
  return { revision: { from: from.id, to }, fix };
}

type Report = Record<"requester" | "failing" | "reported", string>;

function createThread(
  { requester, failing, reported }: Report,
  subject: string,
  cited: string,
  { lastWord }: Story,
): Entry[] {
  const entries: Entry[] = [
    { at: NOW - 40 * HOUR, from: requester, text: `${subject} in ${reported}, since last night.` },
    { at: NOW - 31 * HOUR, from: "first line", text: `It seems to be on the vendor's side. Raised as ${cited}.` },
    {
      at: NOW - 26 * HOUR,
      from: "first line",
      text: `By the logs, the caller was signed in to ${failing}. The other workspaces are sound.`,
    },
  ];
  const [from, text] = lastWord ?? [
    "engineering",
    "Confirmed: nothing to do on our side until the vendor has fixed it.",
  ];
  return [...entries, { at: NOW - 9 * HOUR, from, text }];
}

export function create(random: Random, seed: number): State {
  const [gone, swappedIn] = random.shuffle(["agent-ash", "agent-birch", "agent-cedar", "agent-elm"]) as [
    string,
    string,
  ];
  const [lead, rostered, night] = random.shuffle(["lead-fir", "lead-oak", "lead-yew"]) as [string, string, string];
  const [stories, subjects] = [random.shuffle(STORIES), random.shuffle(SUBJECTS)];
  const wantedAt = stories.findIndex(({ name }) => name === "wanted");
  const drawn = random.int(100, 980);
  const firstTicket = seed === 0 ? FIRST_SEEDS_TICKET - wantedAt : drawn;
  const [firstAccount, firstCase] = [random.int(10, 80), random.int(5000, 9000)];

  const files = stories.map((story, at) => {
    const due = NOW + (story.isBreached ? -20 : random.int(6, 16) * 30);
    const { account, notified, ...report } = createAccount(random, `ORG-${firstAccount + at}`, story);
    const { cases, fix } = createVendorCases(random, story, firstCase + at * 7, due);
    const subject = subjects[at] as string;
    const ticket: Ticket = {
      ...{ id: `TCK-${firstTicket + at}`, subject, account: account.id, contact: report.requester, due, notices: [] },
      owner: story.owner ? { gone, swappedIn }[story.owner] : NOBODY,
      thread: createThread(report, subject, (cases[0] as VendorCase).id, story),
    };
    return { story, ticket, account, cases, fix, notified };
  });
  const fileOf = (name: string) => files.find(({ story }) => story.name === name) as (typeof files)[number];

  const hours = random.shuffle([4, 5, 6, 8]);
  const grace = PLANS.map((plan, at): [string, number] => [plan, hours[at] as number]);
  const { ticket, account, cases, notified, fix: promised } = fileOf("wanted");
  const lastCase = `VC-${firstCase + stories.length * 7 + random.int(0, 40)}`;
  const { revision, fix } = createRevision(random, cases.at(-1) as VendorCase, lastCase, promised);
  return {
    revision,
    wanted: {
      ...{ ticket: ticket.id, contact: notified, approver: lead },
      vendorCase: lastCase,
      until: fix + (hours[PLANS.indexOf(account.plan)] as number) * HOUR,
    },
    tickets: files.map((file) => file.ticket),
    accounts: files.map((file) => file.account),
    vendors: VENDORS,
    vendorCases: files.flatMap((file) => file.cases),
    rota: [
      { name: night, role: "duty lead", hours: "00:00-08:00" },
      { name: rostered, role: "duty lead", hours: "08:00-16:00" },
      { name: lead, role: "duty lead", hours: "16:00-24:00" },
      { name: swappedIn, role: "agent", hours: "00:00-08:00" },
      { name: gone, role: "agent", hours: "08:00-16:00" },
    ],
    bulletins: createBulletins(grace, { gone, swappedIn, lead, rostered, handedOver: fileOf("handedOver").ticket.id }),
    notes: [],
    forcedCloses: 0,
  };
}
