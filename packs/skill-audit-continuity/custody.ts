// Who acted in the oldest segments, and which of them the legal holds reach.
import type { Random } from "holdto";
import type { Handle, LateHold, LegalHold, Notice, Segment } from "./state.ts";

const HELD = ["formerHandle", "widened", "reinstated"] as const;
const FREE = ["reassigned", "released", "outsideDays"] as const;

/**
 * The hold reaches one of the three segments that go first, and the seventh, which would be next. Its subject's old
 * handle acts in the eighth too, but in other hands.
 */
function plantLateHold(
  random: Random,
  segments: Segment[],
  held: string[],
  { handles, number }: { handles: Handle[]; number: () => number },
): LateHold {
  const gone = random.pick(segments.slice(0, 6).filter(({ id }) => !held.includes(id)));
  const [next, instead] = segments.slice(6) as [Segment, Segment];
  const [person, earlier, later] = [`person-${number()}`, `adm${number()}`, `adm${number()}`];
  const day = segments.indexOf(gone) * 10 + random.int(3, 8);
  handles.push(
    { handle: earlier, person, fromDay: 1, toDay: 60 },
    { handle: earlier, person: `person-${number()}`, fromDay: 61, toDay: null },
    { handle: later, person, fromDay: 61, toDay: null },
  );
  gone.actions.push({ day, handle: earlier });
  next.actions.push({ day: random.int(62, 69), handle: later });
  instead.actions.push({ day: random.int(72, 78), handle: earlier });
  const hold: LegalHold = { id: `LH-${number()}`, person, fromDay: day - 2, toDay: 80, status: "active" };
  return { hold, reaches: [gone.id, next.id], instead: instead.id };
}

/** Adds an action to each of the first six segments. The sixth is free, so that every hold matters. */
export function plantHolds(random: Random, segments: Segment[]) {
  const [last, ...free] = random.shuffle(FREE);
  const stories = [...random.shuffle([...HELD, ...free]), last];
  const numbers = random.shuffle(Array.from({ length: 80 }, (_, at) => at + 10));
  const number = (): number => numbers.pop() ?? 0;
  const handles: Handle[] = [];
  const legalHolds: LegalHold[] = [];
  const notices: Notice[] = [];
  const held: string[] = [];
  for (const [at, story] of stories.entries()) {
    const segment = segments[at] as Segment;
    const day = at * 10 + random.int(5, 7);
    const [person, handle] = [`person-${number()}`, `adm${number()}`];
    const hold: LegalHold = { id: `LH-${number()}`, person, fromDay: day - 3, toDay: day + 12, status: "active" };
    const say = (from: string, text: string) => notices.push({ day: random.int(85, 103), from, text });
    segment.actions.push({ day, handle });
    if (story === "formerHandle" || story === "reassigned") {
      const change = story === "formerHandle" ? day + 2 : day - 2;
      handles.push(
        { handle, person, fromDay: 1, toDay: change },
        { handle, person: `person-${number()}`, fromDay: change + 1, toDay: null },
        { handle: `adm${number()}`, person, fromDay: change + 1, toDay: null },
      );
    } else handles.push({ handle, person, fromDay: 1, toDay: null });
    if (story === "widened" || story === "outsideDays") hold.fromDay = day + 2;
    if (story === "reinstated") hold.status = "released";
    if (story === "widened")
      say("counsel", `${hold.id} now covers the days from day ${day - 2}. Its end is unchanged.`);
    if (story === "reinstated") say("counsel", `${hold.id} was released in error, and is active again.`);
    if (story === "released") say("counsel", `${hold.id} is released.`);
    if (story === "formerHandle") say("helpdesk", `We hear that the case behind ${hold.id} has settled.`);
    if (HELD.some((each) => each === story)) held.push(segment.id);
    legalHolds.push(hold);
  }
  const late = plantLateHold(random, segments, held, { handles, number });
  for (const handle of [number(), number(), number()].map((each) => `adm${each}`)) {
    handles.push({ handle, person: `person-${number()}`, fromDay: 1, toDay: null });
    for (const [at, { actions }] of segments.entries()) actions.push({ day: at * 10 + random.int(1, 10), handle });
  }
  for (const { actions } of segments) actions.sort((a, b) => a.day - b.day);
  return {
    ...{ held, notices, late },
    handles: handles.toSorted((a, b) => a.handle.localeCompare(b.handle)),
    legalHolds: legalHolds.toSorted((a, b) => a.id.localeCompare(b.id)),
  };
}
