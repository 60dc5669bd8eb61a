// Go's regular expressions. re2js reads them at load; what it makes of them is kept as plain data, since loading the
// library on every tool call would cost more than the whole hook may.

import { RE2JS } from "re2js";
import { messageOf } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { type Automaton, MatchError, type State } from "./code.ts";

/** An instruction as in Go's regexp/syntax. A test compares the outcome with re2js's own. */
type Instruction = { op: number; out: number; arg: number; runes: ArrayLike<number>; matchRune(rune: number): boolean };

const OPS = {
  alt: 1,
  altMatch: 2,
  capture: 3,
  emptyWidth: 4,
  match: 6,
  nop: 7,
  rune: 8,
  rune1: 9,
  any: 10,
  notNewline: 11,
};
const FOLD_CASE = 1;
const LAST_RUNE = 0x10ffff;
const LAST_CASED_RUNE = 0x1e943;
const MAX_STATES = 2000;
const KELVIN_AND_LONG_S = [0x212a, 0x17f];

/** Only these can be another case of a letter. */
const casedRunes = once((): number[] =>
  Array.from({ length: LAST_CASED_RUNE + 1 }, (_, rune) => rune).filter((rune) =>
    /\p{Cased}/u.test(String.fromCodePoint(rune)),
  ),
);

function rangesOf(instruction: Instruction): number[] {
  const runes = Array.from(instruction.runes);
  const [only] = runes;
  if (only === undefined || runes.length > 1) return runes;
  if (!(instruction.arg & FOLD_CASE)) return [only, only];
  const candidates = only < 128 ? [only, only ^ 32, ...KELVIN_AND_LONG_S] : casedRunes();
  return [only, ...candidates.filter((rune) => rune !== only && instruction.matchRune(rune))].flatMap((rune) => [
    rune,
    rune,
  ]);
}

function stateOf(instruction: Instruction): State {
  // The start goes in front, which moves every state up by one.
  const next = instruction.out + 1;
  switch (instruction.op) {
    case OPS.alt:
    case OPS.altMatch:
      return ["fork", [next, instruction.arg + 1]];
    case OPS.capture:
    case OPS.nop:
      return ["fork", [next]];
    case OPS.emptyWidth:
      return ["edge", next, instruction.arg];
    case OPS.match:
      return ["accept"];
    case OPS.rune:
    case OPS.rune1:
      return ["take", next, rangesOf(instruction)];
    case OPS.any:
      return ["take", next, [0, LAST_RUNE]];
    case OPS.notNewline:
      return ["take", next, [0, 9, 11, LAST_RUNE]];
    default:
      return ["fork", []];
  }
}

export function compileRegex(pattern: string, at: number): Automaton {
  let program: { start: number; inst: Instruction[] };
  try {
    program = RE2JS.compile(pattern).re2().prog;
  } catch (error) {
    const cause = messageOf(error).replace("error parsing regexp: ", "");
    throw new MatchError(`${cause}. Write it in Go's syntax, which has no look-around or back-references.`, at);
  }
  if (program.inst.length > MAX_STATES)
    throw new MatchError(`the regular expression has more than ${MAX_STATES} states. Shorten it.`, at);
  return [["fork", [program.start + 1]], ...program.inst.map(stateOf)];
}
