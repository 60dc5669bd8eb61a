import { isTimestamp } from "../lib/dates.js";
import { invalid } from "../lib/errors.js";

export const encodeCursor = ({ placedAt }) => Buffer.from(placedAt).toString("base64url");

export function decodeCursor(cursor) {
  const placedAt = Buffer.from(cursor, "base64url").toString("utf8");
  if (!isTimestamp(placedAt)) throw invalid("cursor is not one that this API gave");
  return { placedAt };
}
