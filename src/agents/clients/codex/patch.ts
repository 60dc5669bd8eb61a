// Codex's patch format: files to add, update, move and delete, between "*** Begin Patch" and "*** End Patch".
import { resolve } from "node:path";
import type { Edit } from "../tool-call.ts";

type Section = { verb: string; path: string; moveTo?: string; lines: string[] };

/** `anchor` is a line that comes somewhere before the `old` lines. */
type Hunk = { anchor?: string; old: string[]; fresh: string[]; atEnd?: boolean };

function sectionsOf(patch: string): Section[] {
  const sections: Section[] = [];
  for (const line of patch.split(/\r?\n/)) {
    const current = sections.at(-1);
    // In an update, a line that starts with a space is the file's own, whatever it says.
    const marker = current?.verb === "Update" && current.lines.length > 0 ? line.trimEnd() : line.trim();
    const [, verb, path] = /^\*\*\* (Add|Update|Delete) File: (.+)$/s.exec(marker) ?? [];
    if (marker === "*** End Patch") break;
    if (verb && path) sections.push({ verb, path: path.trim(), lines: [] });
    else if (current && marker.startsWith("*** Move to: ")) current.moveTo = marker.slice("*** Move to: ".length);
    else current?.lines.push(line);
  }
  return sections;
}

function hunksOf(lines: string[]): Hunk[] {
  let hunk: Hunk = { old: [], fresh: [] };
  const hunks = [hunk];
  for (const line of lines) {
    if (line.startsWith("@@")) {
      hunk = { anchor: line.slice(3) || undefined, old: [], fresh: [] };
      hunks.push(hunk);
    } else if (line.trimEnd() === "*** End of File") hunk.atEnd = true;
    else {
      if (!line.startsWith("+")) hunk.old.push(line.slice(1));
      if (!line.startsWith("-")) hunk.fresh.push(line.slice(1));
    }
  }
  return hunks;
}

/** Codex looks for the exact lines first, and then minds white space less and less. */
function seek(lines: string[], wanted: string[], from: number): number {
  for (const loosen of [(line: string) => line, (line: string) => line.trimEnd(), (line: string) => line.trim()]) {
    for (let at = from; at + wanted.length <= lines.length; at++) {
      if (wanted.every((line, offset) => loosen(line) === loosen(lines[at + offset] ?? ""))) return at;
    }
  }
  return -1;
}

function updated(text: string, hunks: Hunk[]): string | undefined {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const pieces: string[][] = [];
  const appended: string[][] = [];
  let [copied, from] = [0, 0];
  for (const { anchor, old, fresh, atEnd } of hunks) {
    if (anchor !== undefined) from = seek(lines, [anchor], from) + 1;
    if (anchor !== undefined && from === 0) return undefined;
    if (old.length === 0) {
      appended.push(fresh);
      continue;
    }
    const start = atEnd ? Math.max(from, lines.length - old.length) : from;
    let at = seek(lines, old, start);
    if (at < 0 && old.length > 1 && old.at(-1) === "") {
      old.pop();
      if (fresh.at(-1) === "") fresh.pop();
      at = seek(lines, old, start);
    }
    if (at < 0) return undefined;
    pieces.push(lines.slice(copied, at), fresh);
    copied = from = at + old.length;
  }
  return asText([...pieces, lines.slice(copied), ...appended].flat());
}

const asText = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

export function patchEdits(patch: string, cwd: string): Edit[] {
  return sectionsOf(patch).flatMap(({ verb, path: written, moveTo, lines }): Edit[] => {
    const path = resolve(cwd, written);
    if (verb === "Delete") return [{ kind: "delete", path }];
    if (verb === "Add") {
      const added = lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
      return [{ kind: "write", path, result: () => asText(added) }];
    }
    const result = (old: string | undefined) => (old === undefined ? undefined : updated(old, hunksOf(lines)));
    const target = resolve(cwd, moveTo ?? written);
    if (target === path) return [{ kind: "write", path, result }];
    return [
      { kind: "write", path: target, from: path, result },
      { kind: "delete", path },
    ];
  });
}
