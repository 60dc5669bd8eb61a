import { readFileSync } from "node:fs";

/** A file's text, or "" if there is none to read. */
export function sourceOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
