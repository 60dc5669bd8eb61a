// A match after loading: plain JSON, which the hook can run without a parser.

/** A regular expression as an automaton. Each state names the next by its index; the first is where it starts. */
export type Automaton = State[];
export type State =
  | ["accept"]
  | ["fork", number[]]
  /** Holds where all these bits of `EDGES` do. */
  | ["edge", number, number]
  /** Takes a character within one of these pairs of code points. */
  | ["take", number, number[]];

export const EDGES = { lineStart: 1, lineEnd: 2, textStart: 4, textEnd: 8, wordEdge: 16, notWordEdge: 32 };

export type Code =
  | ["value", string | number | boolean | null]
  | ["variable", string]
  | ["element"]
  | ["list", Code[]]
  /** "optional" gives nil for a member of nil; "flag" gives [] for one that is missing. */
  | ["member" | "optional" | "flag", Code, Code]
  | ["slice" | "if", Code, Code, Code]
  | ["and" | "or" | "??", Code, Code]
  | ["matches", Code, Automaton]
  | ["each", string, Code, Code]
  /** Operators too. */
  | ["call", string, Code[]];

/** A match that cannot be loaded. `at` is an offset into its text. */
export class MatchError extends Error {
  readonly at: number;

  constructor(message: string, at: number) {
    super(message);
    this.at = at;
  }
}
