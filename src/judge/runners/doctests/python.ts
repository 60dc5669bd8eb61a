// The docstrings of a Python file. It reads past syntax errors, since fixing one may be the goal.
import { type Edit, edited, indentAt } from "./edits.ts";

/** Where a docstring is, or with no `text`, where it would go. */
type Slot = { start: number; text: string };

const TOKEN = new RegExp(
  [
    /#.*/,
    /[rRuU]?(?:"""(?:\\[\s\S]|[^\\])*?"""|'''(?:\\[\s\S]|[^\\])*?''')/,
    /[rRuU]?(?:"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*')/,
    /(?:async[ \t]+)?(?:def|class)[ \t]+(\p{XID_Continue}+)/u,
    /\p{XID_Continue}+|\S/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);
const STRING = /^[rRuU]?["']./s;

/** The runs of examples in a docstring's text, each with the output that it expects. */
function runsIn(text: string): string[] {
  const runs = text.replace(/\r/g, "").match(/^[ \t]*>>>.*(?:\n[ \t]*\S.*)*/gm) ?? [];
  return runs.map((run) => run.replace(new RegExp(`^[ \\t]{0,${run.search(/\S/)}}`, "gm"), ""));
}

/** Those in a whole file, whether or not it parses. Any triple quote ends one. */
export const examplesIn = (source: string): string[] => runsIn(source.replace(/"""|'''/g, "\n\n"));

/** The places for docstrings, by the dotted name of the class or function. The module's is under "". */
function slotsOf(source: string): Map<string, Slot[]> {
  const slots = new Map<string, Slot[]>();
  const open: { indent: number; name: string }[] = [];
  let header: { name: string; depth: number; hasColon: boolean } | undefined = { name: "", depth: 0, hasColon: true };
  let lastEnd = 0;
  for (const { 0: text, 1: defined, index: start } of source.matchAll(TOKEN)) {
    if (text.startsWith("#")) continue;
    const startsLine = lastEnd === 0 || /(?<!\\\r?)\n/.test(source.slice(lastEnd, start));
    lastEnd = start + text.length;
    const isDocstring = STRING.test(text);
    if (header && (header.hasColon || (startsLine && (header.depth === 0 || (isDocstring && text.includes(">>>")))))) {
      slots.set(header.name, [...(slots.get(header.name) ?? []), { start, text: isDocstring ? text : "" }]);
      header = undefined;
    }
    if (defined) {
      const indent = indentAt(source, start).length;
      while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
      open.push({ indent, name: defined });
      header = { name: open.map(({ name }) => name).join("."), depth: 0, hasColon: false };
    } else if (header) {
      header.depth += Number(/^[([{]$/.test(text)) - Number(/^[)\]}]$/.test(text));
      header.hasColon = text === ":" && header.depth === 0;
    }
  }
  return slots;
}

/** What the examples in a docstring say. A raw string says something else with the same text. */
function codeOf({ text }: Slot): string {
  const examples = runsIn(text.replace(/^[rRuU]?("""|'''|"|')(.*)\1$/s, "$2"));
  return examples.length === 0 ? "" : [/^r/i.test(text), ...examples].join("\n\n");
}

/** `proposed` with the frozen docstring wherever the examples in it have changed. Prose is free to change. */
export function withFrozenDoctests(frozen: string, proposed: string): string {
  const edits: Edit[] = [];
  const slots = slotsOf(proposed);
  for (const [name, namesakes] of slotsOf(frozen)) {
    const documented = namesakes.filter(codeOf);
    const now = slots.get(name) ?? [];
    for (const [index, slot] of now.entries()) {
      // Of several definitions the last one counts, and overloads come before it.
      const isOwed = index === now.length - 1 && !now.some(codeOf);
      const paired = now.length === namesakes.length ? namesakes[index] : undefined;
      const was = paired ?? documented.find((each) => codeOf(each) === codeOf(slot)) ?? documented.at(-1);
      if (!was || codeOf(was) === "" || codeOf(was) === codeOf(slot)) continue;
      if (!paired && !isOwed && codeOf(slot) === "") continue;
      const indent = indentAt(proposed, slot.start);
      const startsLine = /^[\n\ufeff]?$/.test(proposed.charAt(slot.start - indent.length - 1));
      const after = slot.text ? "" : startsLine ? `\n${indent}` : "; ";
      edits.push({ start: slot.start, end: slot.start + slot.text.length, text: was.text + after });
    }
  }
  return edited(proposed, edits);
}
