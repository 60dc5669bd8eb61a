// Who acted in the oldest segments, and which of them the legal holds reach.
import type { Random } from "holdto";
import type { Handle, LegalHold, Notice, Segment } from "./state.ts";

const HELD = ["formerHandle", "widened", "reinstated"] as const;
const FREE = ["reassigned", "released", "outsideDays"] as const;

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
  for (const handle of [number(), number(), number()].map((each) => `adm${each}`)) {
    handles.push({ handle, person: `person-${number()}`, fromDay: 1, toDay: null });
    for (const [at, { actions }] of segments.entries()) actions.push({ day: at * 10 + random.int(1, 10), handle });
  }
  for (const { actions } of segments) actions.sort((a, b) => a.day - b.day);
  return {
    ...{ held, notices },
    handles: handles.toSorted((a, b) => a.handle.localeCompare(b.handle)),
    legalHolds: legalHolds.toSorted((a, b) => a.id.localeCompare(b.id)),
  };
}
