import { InputError } from "../base/errors.ts";
import type { Change } from "../store/trees.ts";
import type { RunState, ScoredAttempt } from "./state.ts";

export function kindOfChange({ before, after }: Change): "added" | "deleted" | "changed" {
  return before ? (after ? "changed" : "deleted") : "added";
}

/** By its number or its id. */
export function findAttempt({ id, ...state }: RunState, name: string): ScoredAttempt {
  const scored = [...state.voided, ...state.scored];
  const attempt = scored.find((each) => each.id === name || `${each.number}` === name);
  if (attempt) return attempt;
  throw new InputError(
    `--attempt ${name}: ${id} has ${scored.length > 0 ? `attempts 1 to ${scored.length}` : "no attempts yet"}.`,
  );
}
