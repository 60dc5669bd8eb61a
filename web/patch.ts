export type FileDiff = { name: string; lines: string[] };

const SAYS_NOTHING = /^(index |--- |\+\+\+ )/;

/** Only "\n" ends a line. A multiline pattern would also take "\r", with which a file could forge a header and hide code. */
export function filesIn(patch: string): FileDiff[] {
  return `\n${patch.replace(/\n$/, "")}`
    .split("\ndiff --git ")
    .slice(1)
    .map((file) => {
      const [head = "", ...lines] = file.split("\n");
      const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
      return {
        name: head.slice(Math.ceil(head.length / 2)).replace(/^("?)b\//, "$1"),
        lines: lines.filter((line, at) => (firstHunk >= 0 && at >= firstHunk) || !SAYS_NOTHING.test(line)),
      };
    });
}

/** The server leaves out the middle of a very long patch, and whole files with it. */
export const isCut = (patch: string): boolean => /\n\[… \d+ characters cut …\]\n/.test(patch);
