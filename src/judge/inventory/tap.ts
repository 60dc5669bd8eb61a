// TAP 12 to 14. Diagnostics are kept as text and never parsed, since the candidate writes them.
import { join } from "node:path";
import type { TestEvent } from "../runners/plugins/events.ts";

type Point = { names: string[]; status: "pass" | "fail" | "skip"; message?: string };
/** The stream itself, or a subtest whose closing line is still to come. */
type Level = { indent: number; points: Point[]; counted: number; planned?: number };

const POINT = /^(not )?ok(?:\s+\d+)?(?:\s+-)?(?:\s(.*))?$/s;
const PLAN = /^1\.\.(\d+)\s*(?:#.*)?$/;
const DIRECTIVE = /(?:^|\s)#\s*(skip|todo|time=)/i;
const MAX_LEVELS = 32;
const MESSAGE_LENGTH = 2000;

function pointOf(failed: boolean, description: string): Point {
  const directive = DIRECTIVE.exec(description);
  const name = description.slice(0, directive?.index).replace(/\\([\\#])/g, "$1");
  const skipped = directive !== null && directive[1] !== "time=";
  // Bats adds a time to the name.
  const steady = name.trim().replace(/ in \d+ms$/, "");
  return { names: [steady || "(no name)"], status: skipped ? "skip" : failed ? "fail" : "pass" };
}

function planProblem({ planned, counted }: Level): string | undefined {
  if (planned === undefined) return "no plan, so it may have been cut short";
  return planned === counted ? undefined : `a plan of ${planned} tests, of which ${counted} ran`;
}

class TapReader {
  readonly points: Point[] = [];
  problem: string | undefined;
  sawTap = false;
  #levels: Level[] = [];
  #last: Point | undefined;
  #diagnosticsIndent: number | undefined;

  /** A command may print several streams, one after another. */
  endStream(): void {
    const [top, ...open] = this.#levels.splice(0);
    if (!top) return;
    this.problem ??= open.length > 0 ? "a subtest that did not end" : planProblem(top);
    for (const point of top.points) this.points.push(point);
  }

  #levelAt(indent: number): Level {
    this.sawTap = true;
    const known = this.#levels.find((level) => level.indent === indent);
    if (known) return known;
    if (indent > 0 && this.#levels.length === 0) this.#levelAt(0);
    const level = { indent, points: [], counted: 0 };
    this.#levels = [...this.#levels, level].sort((a, b) => a.indent - b.indent);
    return level;
  }

  #addPoint(indent: number, point: Point): void {
    const [top] = this.#levels;
    if (top && top.planned === top.counted) this.endStream();
    const level = this.#levelAt(indent);
    for (const inner of this.#levels.splice(this.#levels.indexOf(level) + 1)) {
      for (const child of inner.points) level.points.push({ ...child, names: [...point.names, ...child.names] });
      const problem = planProblem(inner);
      if (problem && point.status === "pass") Object.assign(point, { status: "fail", message: `it has ${problem}` });
    }
    level.points.push(point);
    level.counted += 1;
    this.#last = point;
  }

  #addPlan(indent: number, planned: number): void {
    if (indent === 0 && this.#levels[0]?.planned !== undefined) this.endStream();
    const level = this.#levelAt(indent);
    level.planned = planned;
    if (planned === 0 && indent === 0) level.points.push({ names: ["(the whole stream)"], status: "skip" });
  }

  #addDetail(text: string): void {
    const point = this.#last;
    if (point?.status !== "fail" || (point.message?.length ?? 0) >= MESSAGE_LENGTH) return;
    point.message = `${point.message ? `${point.message}\n` : ""}${text}`.slice(0, MESSAGE_LENGTH);
  }

  read(line: string): void {
    const text = line.trim();
    const indent = line.length - line.trimStart().length;
    if (this.#diagnosticsIndent !== undefined && (indent >= this.#diagnosticsIndent || text === "")) {
      if (text === "..." && indent === this.#diagnosticsIndent) this.#diagnosticsIndent = undefined;
      else this.#addDetail(text);
      return;
    }
    this.#diagnosticsIndent = text === "---" && indent > 0 ? indent : undefined;
    if (indent % 4 !== 0) return;
    const [point, plan] = [POINT.exec(text), PLAN.exec(text)];
    if (indent > MAX_LEVELS * 4) {
      if (point) this.problem ??= `subtests nested more than ${MAX_LEVELS} deep`;
    } else if (point) this.#addPoint(indent, pointOf(point[1] !== undefined, point[2] ?? ""));
    else if (plan) this.#addPlan(indent, Number(plan[1]));
    else if (/^Bail out!/i.test(text)) {
      this.#levelAt(0);
      this.problem ??= text.slice(0, 200);
    } else if (indent === 0 && /^TAP version \d+$/.test(text)) {
      this.endStream();
      this.#levelAt(0);
    } else if (text.startsWith("#") && !text.startsWith("# Subtest")) this.#addDetail(text.slice(1).trim());
  }
}

/** TAP as one runner's events. Undefined when the text holds none. TAP names no files, so ids start with "TAP". */
export function tapEvents(text: string, root: string): TestEvent[] | undefined {
  const reader = new TapReader();
  for (const line of text.split("\n")) reader.read(line);
  reader.endStream();
  if (!reader.sawTap) return undefined;
  const file = join(root, "TAP");
  return [
    { event: "runner", name: "TAP", isReport: true },
    ...reader.points.map((point): TestEvent => ({ event: "test", file, ...point })),
    { event: "end", problem: reader.problem },
  ];
}
