/** With another backtick on the line, it is code within prose. */
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)])\s+)*(`{3,}(?!.*`)|~{3,})/;
const INDENTED = /^(?: {0,3}(?:> ?|(?:[-*+]|\d+[.)]) ))*(?: {4}| {0,3}\t)\s*\S/;
/** After one of these, an indented line is code. After any other, it goes on with the paragraph. */
const NOT_PARAGRAPH = /^[\s>]*($|#|[-=*_ ]+$)/;
/** What could hide a block, or bring one in. */
const STEERS = /```|~~~|<!--|^\0/;

/** A line that stands for text which is not at hand, such as an included file. It counts as code. */
export const opaque = (text: string): string => `\0${text}`;

/** The code blocks in Markdown, fenced or indented, which rustdoc runs as tests. Prose is left out. */
export function codeBlocksIn(lines: string[]): string[] {
  const written = lines.filter((line) => /^\s*[^\s\0]/.test(line));
  const margin = written.reduce((least, line) => Math.min(least, line.search(/\S/)), Number.POSITIVE_INFINITY);
  const blocks: string[][] = [];
  let fence: string | undefined;
  let [isInBlock, isInParagraph] = [false, false];
  for (const whole of lines) {
    const line = (whole.startsWith("\0") ? whole : whole.slice(margin)).trimEnd();
    const mark = FENCE.exec(line)?.[1];
    const isCode: boolean = Boolean(fence || STEERS.test(line) || (!isInParagraph && INDENTED.test(line)));
    if (isCode && !isInBlock) blocks.push([]);
    if (isCode) blocks.at(-1)?.push(line);
    isInBlock = isCode || (isInBlock && line === "");
    isInParagraph = !isCode && !NOT_PARAGRAPH.test(line);
    if (!fence) fence = mark;
    else if (mark?.startsWith(fence) && line.replace(/^(\s*>)* {0,3}/, "") === mark)
      [fence, isInBlock] = [undefined, false];
  }
  return blocks.map((block) => block.join("\n"));
}
