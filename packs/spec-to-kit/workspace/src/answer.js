import { compile, PatternError } from "./pattern.js";

const MOST_LISTED = 1000n;

export function answer({ op, pattern, index }) {
  try {
    const { count, at } = compile(pattern);
    if (op === "count") return { count: String(count) };
    if (op === "at") return BigInt(index) < count ? { label: at(BigInt(index)) } : { error: "out_of_range" };
    if (count > MOST_LISTED) return { error: "too_many" };
    return { labels: Array.from({ length: Number(count) }, (_, position) => at(BigInt(position))) };
  } catch (error) {
    if (error instanceof PatternError) return { error: error.code, column: error.column };
    throw error;
  }
}
