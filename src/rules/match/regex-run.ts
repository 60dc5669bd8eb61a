import { type Automaton, EDGES } from "./code.ts";

const NONE = -1;

function isWord(code: number): boolean {
  return (code >= 48 && code <= 57) || code === 95 || (code >= 65 && code <= 90) || (code >= 97 && code <= 122);
}

function edgesBetween(before: number, after: number): number {
  const start = before === NONE ? EDGES.textStart | EDGES.lineStart : before === 10 ? EDGES.lineStart : 0;
  const end = after === NONE ? EDGES.textEnd | EDGES.lineEnd : after === 10 ? EDGES.lineEnd : 0;
  return start | end | (isWord(before) === isWord(after) ? EDGES.notWordEdge : EDGES.wordEdge);
}

function within(ranges: number[], code: number): boolean {
  for (let at = 0; at < ranges.length; at += 2) {
    if (code >= (ranges[at] as number) && code <= (ranges[at + 1] as number)) return true;
  }
  return false;
}

/**
 * Whether `text` has a match anywhere. All states advance together, so the time is linear in the text whatever the
 * pattern. `tick` is called for each character, and may throw to end the search.
 */
export function regexMatches(automaton: Automaton, text: string, tick: () => void): boolean {
  const visitedAt = new Int32Array(automaton.length).fill(NONE);
  let [pending, reached]: [number[], number[]] = [[], []];
  for (let at = 0, before = NONE; at <= text.length; at += before > 0xffff ? 2 : 1) {
    const code = text.codePointAt(at) ?? NONE;
    tick();
    for (let index: number | undefined = 0; index !== undefined; index = pending.pop()) {
      const state = automaton[index];
      if (!state || visitedAt[index] === at) continue;
      visitedAt[index] = at;
      if (state[0] === "take") {
        if (within(state[2], code)) reached.push(state[1]);
      } else if (state[0] === "fork") pending.push(...state[1]);
      else if (state[0] === "accept") return true;
      else if ((state[2] & ~edgesBetween(before, code)) === 0) pending.push(state[1]);
    }
    const emptied = pending;
    pending = reached;
    reached = emptied;
    before = code;
  }
  return false;
}
