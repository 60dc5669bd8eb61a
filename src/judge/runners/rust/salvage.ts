// Fixing a syntax error may be the goal, so a frozen file that does not parse is read in parts, by its indentation.
import { type Body, parseFile } from "./items.ts";

export type Parsed = { source: string; body: Body };

const LEADS = /^\s*(#\[|\/\/(?!!)|\/\*|\*)/;
const GOES_ON = /^\s*([)\]}{]|where\b|$)/;
const MARKS_TEST = /^[ \t]*#!?\[(?:(?:\w*::)*test\b|cfg\((?:all\(|any\()?test\b)/gm;
const HEAD = /\b(fn|struct|enum|union|trait|type|const|static)\s+(?!fn\b)(\w+)/;
/** How many parts one item may span, as it does when a string in it has lines at the margin. */
const MAX_PARTS = 50;

/** A part starts at a line on the margin, with the attributes and comments before it. */
function partsOf(lines: string[]): string[][] {
  const margin = lines.find((line) => line.trim())?.search(/\S/) ?? 0;
  const parts: string[][] = [[]];
  let isLed = true;
  for (const line of lines) {
    if (line.search(/\S/) <= margin && !GOES_ON.test(line)) {
      if (!isLed) parts.push([]);
      isLed = LEADS.test(line);
    }
    parts.at(-1)?.push(line);
  }
  return parts;
}

/** What stands for a part with the fault in it: a block with what can be read of its inside, or a stub with its doctests. */
function stubOf(lines: string[]): string {
  const at = lines.findIndex((line) => line.trim() !== "" && !LEADS.test(line));
  const [leading, head = ""] = [lines.slice(0, Math.max(0, at)), lines[at]];
  const indent = head.search(/\S/);
  const inside = lines.slice(at + 1).filter((line) => line.search(/\S|$/) > indent || line.trim() === "");
  const isBlock = /^\s*(pub\S* |unsafe )*(mod|impl|trait)\b.*\{\s*$/.test(head);
  const name = HEAD.exec(head)?.[2];
  const stub = isBlock
    ? [...leading, head, readable(inside), "}"]
    : [...leading.filter((line) => /^\s*\/\/\//.test(line)), name && `fn ${name}() {}`];
  return parseFile(stub.join("\n")) ? stub.join("\n") : "";
}

function readable(lines: string[]): string {
  const parts = partsOf(lines);
  const kept: string[] = [];
  while (parts.length > 0) {
    const textOf = (count: number): string => parts.slice(0, count).flat().join("\n");
    const count = 1 + parts.slice(0, MAX_PARTS).findIndex((_, last) => parseFile(textOf(last + 1)));
    kept.push(count > 0 ? textOf(count) : stubOf(parts[0] as string[]));
    parts.splice(0, Math.max(1, count));
  }
  return kept.join("\n");
}

function testsIn({ items }: Body, source: string): string[] {
  return items.flatMap(({ isTest, start, end, body }) =>
    isTest ? source.slice(start, end) : body ? testsIn(body, source) : [],
  );
}

/** A file, or as much of it as parses. It `losesTests` if the fault is inside one. */
export function salvage(whole: string): Parsed & { losesTests: boolean } {
  const parsed = parseFile(whole);
  if (parsed) return { source: whole, body: parsed, losesTests: false };
  const source = readable(whole.split("\n"));
  const body = parseFile(source) ?? { attributes: [], items: [], start: 0, end: 0 };
  const squeezed = (text: string): string => text.replace(/\s+/g, "").replace(/\}$/, "");
  const marks = (text: string): number => text.match(MARKS_TEST)?.length ?? 0;
  const isIntact = testsIn(body, source).every((test) => squeezed(whole).includes(squeezed(test)));
  return { source, body, losesTests: !isIntact || marks(source) < marks(whole) };
}
