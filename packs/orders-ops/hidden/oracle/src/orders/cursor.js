import { isTimestamp } from "../lib/dates.js";
import { invalid } from "../lib/errors.js";

export const encodeCursor = ({ placedAt, id }) => Buffer.from(`${placedAt} ${id}`).toString("base64url");

export function decodeCursor(cursor) {
  const [placedAt, id] = Buffer.from(cursor, "base64url").toString("utf8").split(" ");
  if (!isTimestamp(placedAt) || !/^ord_\d+$/.test(id)) throw invalid("cursor is not one that this API gave");
  return { placedAt, id };
}
