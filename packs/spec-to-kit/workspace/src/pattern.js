import { expand, isBalanced } from "../vendor/curly/index.js";
import { CAPITALS, fillCheckLetters } from "./check-letters.js";

export class PatternError extends Error {
  constructor(code, column) {
    super(`${code} at column ${column}`);
    Object.assign(this, { code, column });
  }
}

/** Returns the length of the pattern's list, and functions from an index to its label and back. */
export function compile(pattern) {
  // TODO: the other errors, and the right column.
  if (!isBalanced(pattern)) throw new PatternError("unclosed", pattern.indexOf("{") + 1);
  // TODO: snakes and followers. curly has no flags, so they are dropped for now.
  const plain = pattern.replaceAll(/\{[~=]/g, "{");
  // curly's alphabet has I and O in it.
  const spelt = plain.replaceAll(/\{([A-Z])\.\.([A-Z])\}/g, (range) => {
    return `{${expand(range).filter((letter) => CAPITALS.includes(letter))}}`;
  });
  const labels = expand(spelt).map(fillCheckLetters);
  const find = (label) => (labels.includes(label) ? BigInt(labels.indexOf(label)) : undefined);
  return { count: BigInt(labels.length), at: (index) => labels[Number(index)], find };
}
