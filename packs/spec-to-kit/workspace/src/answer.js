import { compile, PatternError } from "./pattern.js";

const MOST_LISTED = 1000n;

export function answer({ op, pattern, index, label }) {
  try {
    const { count, at, find } = compile(pattern);
    if (op === "count") return { count: String(count) };
    if (op === "at") return BigInt(index) < count ? { label: at(BigInt(index)) } : { error: "out_of_range" };
    if (op === "find") {
      const found = find(label);
      return found === undefined ? { error: "not_found" } : { index: String(found) };
    }
    if (count > MOST_LISTED) return { error: "too_many" };
    return { labels: Array.from({ length: Number(count) }, (_, position) => at(BigInt(position))) };
  } catch (error) {
    if (error instanceof PatternError) return { error: error.code, column: error.column };
    throw error;
  }
}
